package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/diag"
)

// scalar reads a value by the type of its field and not by its looks, so 1.10 and 0755 stay the text they are.
func (d *decoder) scalar(node *yaml.Node, into reflect.Value, key string, tag reflect.StructTag) {
	if node.Kind != yaml.ScalarNode {
		d.wrongType(node, key, "a single value", `"this", in quotes if it starts with { or [ or holds ": "`)
		return
	}
	if node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!") {
		d.problems.Add(d.at(node), "type", "YAML reads a leading ! as a tag", "put the value in quotes")
		return
	}
	switch {
	case into.Type() == reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(node.Value)
		if err != nil || duration < 0 {
			d.wrongType(node, key, "a duration", "90s, 10m or 1h30m")
		}
		into.SetInt(int64(max(duration, 0)))
	case into.Kind() == reflect.Bool:
		value, ok := parseBool(node.Value)
		if !ok {
			d.wrongType(node, key, "true or false", "true")
		}
		into.SetBool(value)
	case into.Kind() == reflect.Int64:
		value, ok := parseCount(node.Value)
		if !ok {
			d.wrongType(node, key, "a whole number from 0 to 2147483647 with no leading zero", "3")
		}
		into.SetInt(value)
	default:
		if choices := tag.Get("enum"); choices != "" && !slices.Contains(strings.Split(choices, ","), node.Value) {
			d.problems.Add(d.at(node), "value", fmt.Sprintf("%s cannot be %q", key, node.Value), diag.Suggest(node.Value, strings.Split(choices, ",")))
		}
		into.SetString(node.Value)
	}
}

func parseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// parseCount refuses a leading zero, which is octal to some YAML readers and decimal to others.
func parseCount(text string) (int64, bool) {
	value, err := strconv.ParseInt(text, 10, 32)
	if err != nil || value < 0 || strconv.FormatInt(value, 10) != text {
		return 0, false
	}
	return value, true
}
