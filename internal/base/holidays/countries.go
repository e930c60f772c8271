package holidays

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
)

// A country is what the table knows of a country's own calendar, for comparing a file with it.
type country struct {
	Calendar
	regions int
	// days has the kind of each day that has a row.
	days map[Day]dayKind
	// weightIn adds up, by year, the weights of its days off.
	weightIn map[int]float64
}

// A countryIndex finds countries by what a file says. It is made when the first file is read.
type countryIndex struct {
	// all has those with the most regions first, so that a mainland goes before a territory with the same days.
	all    []*country
	byName map[string]*country
	// offIn counts the countries in which a day is off.
	offIn map[Day]int
}

var countries = sync.OnceValue(func() countryIndex {
	index := countryIndex{byName: map[string]*country{}, offIn: map[Day]int{}}
	var c *country
	for _, calendar := range BuiltIn().Calendars {
		// The codes are in order, so a region follows its country.
		if isRegion := strings.Contains(calendar.Code, "-"); isRegion {
			c.regions++
		}
		if isCountry := len(calendar.Code) == 2; !isCountry {
			continue
		}
		c = &country{Calendar: calendar, days: map[Day]dayKind{}, weightIn: map[int]float64{}}
		for _, r := range rowsOf(calendar.Code) {
			if c.days[r.day] == offDay {
				continue
			}
			if c.days[r.day] = r.kind; r.kind == offDay {
				index.offIn[r.day]++
			}
		}
		name, _, _ := strings.Cut(calendar.Name, " (")
		index.all, index.byName[nameKey(name)] = append(index.all, c), c
	}
	slices.SortStableFunc(index.all, func(a, b *country) int { return cmp.Compare(b.regions, a.regions) })
	for _, c := range index.all {
		for _, d := range slices.Sorted(maps.Keys(c.days)) {
			if c.days[d] == offDay {
				c.weightIn[d.year()] += index.weightOf(d)
			}
		}
	}
	return index
})

// weightOf says how well a holiday tells countries apart. Nearly all have Christmas, and few have 4 July.
func (x countryIndex) weightOf(d Day) float64 { return 1 / math.Sqrt(float64(x.offIn[d])) }

// A resemblance is the weights of a country's holidays that some days have, and that they lack.
type resemblance struct {
	*country
	has, lacks float64
}

// isClose reports whether the days have nearly all of the holidays. A file that has gone stale has only those with a fixed
// date, and may then be more like another country than like its own.
func (r resemblance) isClose() bool { return r.has > 6*r.lacks }

// resembling finds the country of whose holidays some days have the most, and lack the fewest. The country is nil if they
// lack more than they have of each.
func (x countryIndex) resembling(days sets.Set[Day]) (best resemblance) {
	// A year of which a file has only a stray day or two says nothing about what the file lacks.
	const fewestInAYear = 5
	byYear := map[int][]Day{}
	for _, d := range sets.List(days) {
		byYear[d.year()] = append(byYear[d.year()], d)
	}
	maps.DeleteFunc(byYear, func(_ int, inYear []Day) bool { return len(inYear) < fewestInAYear })

	years := slices.Sorted(maps.Keys(byYear))
	for _, c := range x.all {
		r := resemblance{country: c}
		for _, year := range years {
			r.lacks += c.weightIn[year]
			for _, d := range byYear[year] {
				if c.days[d] == offDay {
					r.has, r.lacks = r.has+x.weightOf(d), r.lacks-x.weightOf(d)
				}
			}
		}
		if r.has-r.lacks > best.has-best.lacks {
			best = r
		}
	}
	return best
}

// covers reports whether the table knows the country's holidays in the year of a day.
func (c *country) covers(d Day) bool {
	return c != nil && BuiltIn().FirstYear <= d.year() && d.year() <= c.LastYear
}

// kindOf returns the kind of a day's row. It is empty for an ordinary day, and for a nil country.
func (c *country) kindOf(d Day) dayKind {
	if c == nil {
		return ""
	}
	return c.days[d]
}

// An observance is a day that the people of a country mark, and do not take off.
type observance struct{ country, nameKey string }

var observances = sync.OnceValue(func() sets.Set[observance] {
	all := sets.New[observance]()
	for line := range strings.Lines(packedFile("observances.txt")) {
		code, name, _ := strings.Cut(line, "\t")
		all.Insert(observance{code, nameKey(name)})
	}
	return all
})
