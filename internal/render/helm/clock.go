package helm

import (
	"path"
	"text/template"
	"time"
	_ "time/tzdata" // dateInZone must not depend on the machine having a zone database

	"github.com/Masterminds/sprig/v3"
)

// frozenNow is the time of every golden render, fixed by golden format 1.
var frozenNow = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// machineFreeFuncs replaces each template function that would reveal the clock, the time zone or the
// operating system.
var machineFreeFuncs = template.FuncMap{
	"now":            func() time.Time { return frozenNow },
	"ago":            func(date any) string { return frozenNow.Sub(asTime(date)).Round(time.Second).String() },
	"date":           func(layout string, date any) string { return dateInZone(layout, date, "UTC") },
	"dateInZone":     dateInZone,
	"date_in_zone":   dateInZone,
	"htmlDate":       func(date any) string { return dateInZone(time.DateOnly, date, "UTC") },
	"htmlDateInZone": func(date any, zone string) string { return dateInZone(time.DateOnly, date, zone) },
	"durationRound":  durationRound,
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

func parseDate(layout, text string) (time.Time, error) {
	return time.ParseInLocation(layout, text, time.UTC)
}

// asTime takes whatever is neither a time nor whole seconds for the present, as Helm does.
func asTime(date any) time.Time {
	switch date := date.(type) {
	case time.Time:
		return date
	case int64:
		return time.Unix(date, 0)
	case int:
		return time.Unix(int64(date), 0)
	}
	return frozenNow
}

func dateInZone(layout string, date any, zone string) string {
	location, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		location = time.UTC
	}
	return asTime(date).In(location).Format(layout)
}

func durationRound(duration any) string {
	if since, ok := duration.(time.Time); ok {
		duration = int64(frozenNow.Sub(since))
	}
	return sprig.TxtFuncMap()["durationRound"].(func(any) string)(duration)
}
