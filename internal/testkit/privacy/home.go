package privacy

import (
	"fmt"
	"hash/crc32"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// homeField is a hidden place that every schema has, and that boosts.
const homeField = "home"

// homeOf puts a row within some tens of kilometres of the 180th meridian. It goes by the
// name, which no other row has, so the model need not keep it.
func homeOf(r row) plainscan.Place {
	n := crc32.ChecksumIEEE([]byte(r["name"]))
	lng := 179.75 + float64(n/8%8)/16
	if lng > 180 {
		lng -= 360
	}
	return plainscan.Place{-17 + float64(n%8)/16, lng}
}

func homeText(r row) string {
	home := homeOf(r)
	return fmt.Sprintf("%g,%g", home[0], home[1])
}

// checkHiddenHome tries to read a home, or to measure a distance to it.
func (l *life) checkHiddenHome(name string, v view, r search.Request) {
	near := []float64{-17, 180}
	tries := []func(){
		func() { r.Near = near },
		func() { r.Near, r.Sort = near, []string{homeField} },
		func() { r.Filter = homeField + " WITHIN 20km OF [-17, 180]" },
		func() { r.Fields = []string{homeField} },
		func() { r.ViaFields = []string{homeField} },
	}
	tries[l.typist.IntN(len(tries))]()
	l.wantRefusal(name, v, homeField, r)
	l.count("requests refused that would locate someone")
}
