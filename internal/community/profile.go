package community

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// AsOf is the present in a community, and the as_of of its schema.
var AsOf = time.Date(2026, time.December, 25, 0, 0, 0, 0, time.UTC)

// Profile is one row of the documents file. A zero field is a missing value.
type Profile struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Bio       string    `json:"bio,omitempty"`
	Private   *bool     `json:"private,omitempty"`
	Region    string    `json:"region,omitempty"`
	Tags      []string  `json:"tags,omitempty"`
	Gender    string    `json:"gender,omitempty"`
	Age       int       `json:"age,omitempty"`
	Karma     int       `json:"karma,omitempty"`
	LastLogin time.Time `json:"last_login,omitzero"`
	Lat       *float64  `json:"lat,omitempty"`
	Lng       *float64  `json:"lng,omitempty"`
}

// A label is a keyword value and the way a bio says it.
type label struct{ keyword, text string }

// language holds all that profiles in one language are made of.
type language struct {
	Words
	familyFirst        bool
	occupations        []string
	regions, interests []label
	// A bio is an opening, a pastime and perhaps a closing. In them J stands
	// for the occupation, R for the region, and 1 and 2 for interests, each after a $.
	openings, pastimes, closings []string
	// space goes between sentences, and stop ends one. A connective goes between
	// the words of a supplied vocabulary.
	space, stop string
	connectives []string
}

// author writes profiles.
type author struct {
	*society
	dice              *dice
	japanese, english language
	privacy, places   bool
}

func (a *author) profile(id int) Profile {
	d := a.dice
	rank := a.rank(id)
	lang := &a.english
	if rank%cultures < japaneseCultures {
		lang = &a.japanese
	}
	d.seek(topicRegion, rank%a.neighbourhoods)
	region := zipf(d, lang.regions, 2)
	d.seek(topicInterest, rank%a.clubs)
	interests := []label{zipf(d, lang.interests, 8)}

	d.seek(topicProfile, rank)
	if d.chance(0.15) { // moved away
		region = zipf(d, lang.regions, 2)
	}
	for len(interests) < 3 {
		if next := zipf(d, lang.interests, 8); !slices.Contains(interests, next) {
			interests = append(interests, next)
		}
	}
	p := Profile{ID: strconv.Itoa(id)}
	name, gender := lang.person(d)
	p.Name = name
	if d.chance(0.97) {
		p.Bio = lang.bio(d, region, interests)
	}
	if d.chance(0.96) {
		p.Region = region.keyword
	}
	if d.chance(0.92) {
		for _, interest := range interests[:1+d.IntN(len(interests))] {
			p.Tags = append(p.Tags, interest.keyword)
		}
	}
	if d.chance(0.96) {
		p.Gender = gender
	}
	if d.chance(0.93) {
		p.Age = 18 + int(12*(d.ExpFloat64()+d.Float64()))%65
	}
	// Sociable people have more karma and were here more recently.
	sociability := a.sociability(rank)
	p.Karma = int(math.Exp(4.5 + 0.8*sociability + 1.2*d.NormFloat64()))
	if d.chance(0.98) {
		days := min(math.Exp(2.5-0.5*sociability+1.6*d.NormFloat64()), 3000+600*d.Float64())
		p.LastLogin = AsOf.Add(-time.Duration(days*24*60*60) * time.Second)
	}
	// Each option has a stream of its own, so that it changes nothing else about anyone.
	if a.privacy {
		d.seek(topicPrivacy, id)
		p.Private = new(d.chance(privateShare))
	}
	if a.places {
		d.seek(topicHome, id)
		if d.chance(homeShare) {
			home := homeNear(d, cities[region.keyword])
			p.Lat, p.Lng = &home.lat, &home.lng
		}
	}
	return p
}

func (l *language) person(d *dice) (name, gender string) {
	gender, givenNames := "f", l.Female
	if d.chance(0.5) {
		gender, givenNames = "m", l.Male
	}
	family, given := zipf(d, l.Family, 10), zipf(d, givenNames, 20)
	if l.familyFirst {
		return family + " " + given, gender
	}
	return given + " " + family, gender
}

func (l *language) bio(d *dice, region label, interests []label) string {
	if l.Bio != nil {
		return l.randomWords(d)
	}
	bio := pick(d, l.openings) + l.space + pick(d, l.pastimes)
	if d.chance(0.4) {
		bio += l.space + pick(d, l.closings)
	}
	bio = strings.Replace(bio, "$J", zipf(d, l.occupations, 12), 1)
	bio = strings.Replace(bio, "$R", region.text, 1)
	bio = strings.Replace(bio, "$1", interests[0].text, 1)
	return strings.Replace(bio, "$2", interests[1].text, 1)
}

// randomWords joins random words, which have the frequencies of prose but make no sense.
func (l *language) randomWords(d *dice) string {
	var b strings.Builder
	for range 5 + d.IntN(9) {
		b.WriteString(zipf(d, l.Bio, 3))
		b.WriteString(pick(d, l.connectives))
	}
	return b.String() + zipf(d, l.Bio, 3) + l.stop
}

// list splits a comma-separated list.
func list(s string) []string {
	entries := strings.Split(s, ",")
	for i, entry := range entries {
		entries[i] = strings.TrimSpace(entry)
	}
	return entries
}

// labels reads a list of "keyword:text" entries. A lone word is both.
func labels(s string) []label {
	var all []label
	for _, entry := range list(s) {
		keyword, text, _ := strings.Cut(entry, ":")
		all = append(all, label{keyword, cmp.Or(text, keyword)})
	}
	return all
}
