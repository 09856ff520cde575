package kube

import (
	"slices"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/internal/manifest"
)

// check is one row of the server's validation of built-in kinds, which no library offers.
// It sees objects as they are stored: with defaults, and with no zero value where that means none.
type check struct {
	in      string // Go types, separated by spaces
	at      string // paths from such a value, separated by spaces; with none, the value itself
	when    condition
	test    test
	relaxed bool // releases after the modelled one may accept more

	// Indexing makes a check of each type and path of a row.
	row  int
	path manifest.Path
}

// A condition looks at the value of the row's type.
type condition func(holder fields) bool

// A test returns the problem with a value, or "". The value is nil where the field is absent.
type test func(value any, holder fields) string

func allChecks() []check {
	return slices.Concat(metadataRows, selectorChecks, podChecks, containerChecks, volumeChecks, schedulingChecks,
		workloadChecks, jobChecks, autoscalerChecks, serviceChecks, ingressChecks, networkPolicyChecks,
		configChecks, accessChecks, storageChecks, webhookChecks, clusterChecks)
}

var checksByType = sync.OnceValue(func() map[string][]check {
	byType := map[string][]check{}
	for i, row := range allChecks() {
		paths := []manifest.Path{nil}
		if row.at != "" {
			paths = nil
		}
		for at := range strings.FieldsSeq(row.at) {
			path, _ := manifest.ParsePath(at) // a test parses them all
			paths = append(paths, path)
		}
		for name := range strings.FieldsSeq(row.in) {
			for _, path := range paths {
				row.row, row.path = i, path
				byType[name] = append(byType[name], row)
			}
		}
	}
	return byType
})

// anyObject stands in a row for every kind, built in or not.
const anyObject = "*"

func metadataChecks() []check { return checksByType()[anyObject] }

type checker struct {
	cursor
	server Server
	failed []int // the rows that found the faults
}

func (s Server) check(kind *shape, stored fields) []Fault {
	walk := checker{server: s}
	walk.visit(kind, stored)
	return walk.faults
}

func (c *checker) visit(s *shape, value any) {
	if !s.fits(value) || s.isBuiltinMapOfScalars() {
		return
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			c.enterItem(i, item)
			c.visit(s.item, item)
			c.leave()
		}
	case fields:
		c.apply(checksByType()[s.name], value)
		for key, field := range value {
			// The server passes a metric's selector on unread.
			if !isScalar(field) && key != "metadata" && key != "status" && s.name != "autoscaling.MetricIdentifier" {
				c.enter(key)
				c.visit(s.of(key), field)
				c.leave()
			}
		}
	}
}

func (c *checker) apply(rows []check, holder fields) {
	for i := range rows {
		if row := &rows[i]; (!row.relaxed || c.server.minor <= modelledMinor) && (row.when == nil || row.when(holder)) {
			c.follow(row, holder, holder, row.path)
		}
	}
}

func (c *checker) follow(row *check, holder fields, value any, rest manifest.Path) {
	switch {
	case len(rest) == 0:
		if problem := row.test(value, holder); problem != "" {
			c.refuse(problem)
			c.failed = append(c.failed, row.row)
		}
	case rest[0].Kind == manifest.Every:
		for i, item := range manifest.List(value) {
			c.enterItem(i, item)
			c.follow(row, holder, item, rest[1:])
			c.leave()
		}
		for key, item := range manifest.Map(value) {
			c.enter(key)
			c.follow(row, holder, item, rest[1:])
			c.leave()
		}
	default:
		c.enter(rest[0].Key)
		c.follow(row, holder, manifest.Map(value)[rest[0].Key], rest[1:])
		c.leave()
	}
}
