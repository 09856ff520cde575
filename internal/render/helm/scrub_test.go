package helm

import (
	"errors"
	"testing"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

func TestAnErrorKeepsItsCauseAndDropsTheValue(t *testing.T) {
	const ordinary = "\nlevel: error\ntype: string\nuser: password\nmode: required\nimage: acme/host-value\nhelp: the host is not set for this range\n"
	for _, c := range []struct{ values, action, want string }{
		{`dbPass: hunter2`, `range .Values.dbPass }}{{ end`, `at <.Values.dbPass>: range can't iterate over ***`},
		{`v: hunter2`, `range sha1sum .Values.v }}{{ end`, `at <.Values.v>: range can't iterate over ***`},
		{`url: "postgres://app:hunter2%zz@db"`, `urlParse .Values.url`, `at <urlParse .Values.url>: error calling urlParse: unable to parse url: parse "***": invalid URL escape "***"`},
		{`v: 'hunter2"x'`, `mustToDate "2006" .Values.v`, `at <mustToDate "***" .Values.v>: error calling mustToDate: parsing time "***" as "***": cannot parse "***" as "***"`},
		{`v: "a{{hunter2}}"`, `tpl .Values.v .`, `at <tpl .Values.v .>: error calling tpl: cannot parse template: template: gotpl:1: function "***" not defined`},
		{`v: hunter2`, `.Values.v.host`, `at <.Values.v.host>: can't evaluate field host in type interface {}`},
		{`v: 5`, `upper .Values.v`, `at <.Values.v>: wrong type for value; expected string; got float64`},
		{`v: x`, `include "host.name" .`, `at <include "host.name" .>: error calling include: template: no template "host.name" associated with template "gotpl"`},
		{`v: x`, `index .Values "my-db" "port"`, `at <index .Values "my-db" "port">: error calling index: index of nil pointer`},
		{`v: hunter2`, `semverCompare ">=1.2" .Values.v`, `at <semverCompare ">=1.2" .Values.v>: error calling semverCompare: invalid semantic version`},
		{`v: x`, `index (default "hunter2" .Values.w) "a"`, `at <index (default "***" .Values.w) "***">: error calling index: cannot index slice/array with type string`},

		{`v: x`, `required "a password is required: set auth.password, or a host value" .Values.none`, `a password is required: set auth.password, or a host value`},
		{`v: x`, `fail (printf "%s is required\nerror in %s" "auth.password" .Release.Name)`, `auth.password is required error in release-name`},
		{`v: swordfish`, `fail (printf "the password %s is weak" .Values.v)`, `the password *** is weak`},
		{`v: weak`, `fail (printf "the password %s is weak" .Values.v)`, `the password *** is weak`},
		{`v: "hunter\"2\n\ttwo words"`, `fail (printf "got %q, %s, %s" .Values.v (b64enc .Values.v) (upper .Values.v))`, `got "***", ***, ***`},
		{`v: "amqp://app:swordfish@queue"`, `fail (printf "bad part %s" (index (splitList ":" .Values.v) 2))`, `bad part ***@***`},
		{`v: aHVudGVyMg==`, `fail (printf "bad key %s" (b64dec .Values.v))`, `bad key ***`},
		{`v: {pin: 12345678, ids: [hunter2]}`, `fail (printf "bad %v %s" .Values.v (toJson .Values.v))`, `bad map[ids:[***] pin:***] {"ids":["***"],"pin":***}`},
		{`v: hunter2`, `$v := .Values.v }}{{ $_ := unset .Values "v" }}{{ fail $v`, `***`},
	} {
		dir := rendertest.Unpack(t, bareChart, "-- values.yaml --\n"+c.values+ordinary+"-- templates/a.yaml --\n\na: {{ "+c.action+" }}")
		_, err := tryRender(t, rendertest.Golden(dir), "{helm: .}")
		if problems, _ := errors.AsType[diag.List](err); len(problems) != 1 || problems[0].Problem != c.want || problems[0].File != "templates/a.yaml" || problems[0].Line != 2 {
			t.Errorf("%s:\n got %v\nwant %s", c.action, err, c.want)
		}
	}
}

func TestAValueOfAnotherTypeThanItsTagIsPlacedAndNotQuoted(t *testing.T) {
	for file, entry := range map[string]string{"values.yaml": "{helm: .}", "v.yaml": "{helm: ., values: [v.yaml]}"} {
		_, err := tryRender(t, rendertest.Golden(rendertest.Unpack(t, bareChart, "-- "+file+" --\na: 1\npassword: !!int hunter2\n")), entry)
		rendertest.WantProblem(t, err, file+":2:11: Helm cannot read this value as a !!int [syntax]")
	}
}
