package privacy

import "time"

func (l *life) compact() { l.compactIndex(l.anyIndex()) }

func (l *life) compactIndex(x *index) {
	l.note("compaction of %s", x.name)
	l.accepted("compact", l.site.Compact(x.name), nil)
	l.dropExpired(x.content)
	l.allowExpiry(x)
}

func (l *life) collect() { l.collectIndex(l.anyIndex()) }

func (l *life) collectIndex(x *index) {
	l.note("gc of %s", x.name)
	l.accepted("gc", l.site.Collect(x.name, l.oneIn(2)), nil)
}

func (l *life) tidy() {
	for _, x := range l.indexes {
		l.note("tidying of %s", x.name)
		l.accepted("tidy", l.site.Tidy(x.name), nil)
		l.allowExpiry(x)
		if l.clock > 0 && x.design.retention && !x.believesFastClock {
			l.count("retention: spares people from a fast clock")
		}
	}
}

func (l *life) isExpired(r row) bool {
	seen, err := time.Parse(time.RFC3339, r["seen"])
	return err == nil && l.began.Sub(seen) > 100*24*time.Hour
}

// dropExpired removes expired people from the model, after work that must drop them.
// By a slow clock nobody has expired yet.
func (l *life) dropExpired(c *content) {
	if !c.design.retention || l.clock < 0 {
		return
	}
	for id, r := range c.people {
		if l.isExpired(r) {
			c.set(id, nil)
			l.count("retention: drops someone")
		}
	}
}

// allowExpiry lets expired people be present or gone, after work that may drop them.
// Nobody else may go, whatever the clock says, unless the documents were built while it was fast.
func (l *life) allowExpiry(x *index) {
	if !x.design.retention {
		return
	}
	for id, r := range x.people {
		if l.isExpired(r) || r["seen"] != "" && x.believesFastClock {
			x.alsoAllow(id, nil)
		}
	}
}
