package helm

import (
	"path"
	"text/template"
	"time"
	_ "time/tzdata" // c.dateInZone must not depend on the machine having a zone database

	"github.com/Masterminds/sprig/v3"
)

// frozenNow is the time of every golden render, fixed by golden format 1.
var frozenNow = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// clock is the time of one render, and notes whether a template has read it.
type clock struct {
	time time.Time
	read bool
}

// clockAt puts each upgrade on another day, hour, minute and second than the revision before.
func clockAt(revision int) clock {
	const betweenRevisions = 25*time.Hour + time.Minute + time.Second
	return clock{time: frozenNow.Add(time.Duration(revision-1) * betweenRevisions)}
}

func (c *clock) now() time.Time {
	c.read = true
	return c.time
}

// machineFreeFuncs replaces each template function that would reveal the clock, the time zone or the
// operating system.
func (c *clock) machineFreeFuncs() template.FuncMap {
	return template.FuncMap{
		"now":            c.now,
		"ago":            func(date any) string { return c.now().Sub(c.asTime(date)).Round(time.Second).String() },
		"date":           func(layout string, date any) string { return c.dateInZone(layout, date, "UTC") },
		"dateInZone":     c.dateInZone,
		"date_in_zone":   c.dateInZone,
		"htmlDate":       func(date any) string { return c.dateInZone(time.DateOnly, date, "UTC") },
		"htmlDateInZone": func(date any, zone string) string { return c.dateInZone(time.DateOnly, date, zone) },
		"durationRound":  c.durationRound,
		"mustToDate":     parseDate,
		"toDate": func(layout, text string) time.Time {
			date, _ := parseDate(layout, text) // as in Helm, a bad date is the zero time
			return date
		},

		"osBase":  path.Base,
		"osClean": path.Clean,
		"osDir":   path.Dir,
		"osExt":   path.Ext,
		"osIsAbs": path.IsAbs,
	}
}

func parseDate(layout, text string) (time.Time, error) {
	return time.ParseInLocation(layout, text, time.UTC)
}

// asTime takes whatever is neither a time nor whole seconds for the present, as Helm does.
func (c *clock) asTime(date any) time.Time {
	switch date := date.(type) {
	case time.Time:
		return date
	case int64:
		return time.Unix(date, 0)
	case int:
		return time.Unix(int64(date), 0)
	}
	return c.now()
}

func (c *clock) dateInZone(layout string, date any, zone string) string {
	location, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		location = time.UTC
	}
	return c.asTime(date).In(location).Format(layout)
}

func (c *clock) durationRound(duration any) string {
	if since, ok := duration.(time.Time); ok {
		duration = int64(c.now().Sub(since))
	}
	return sprig.TxtFuncMap()["durationRound"].(func(any) string)(duration)
}
