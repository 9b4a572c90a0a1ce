package community

import (
	"math"
	"math/rand/v2"
)

// A topic separates the random streams of one person or group.
type topic uint64

const (
	topicProfile topic = iota
	topicFriends
	topicRegion
	topicInterest
	topicPrivacy
	topicHome
	topicWeights
)

// dice is a random generator that can jump to the stream of any person or group. So
// facts about them are computed again when they are needed, and nothing is stored.
type dice struct {
	*rand.Rand
	source *rand.PCG
	seed   uint64
}

func newDice(seed uint64) *dice {
	source := new(rand.PCG)
	return &dice{Rand: rand.New(source), source: source, seed: seed}
}

// seek moves to the start of the stream for one topic of one person or group.
func (d *dice) seek(t topic, subject int) {
	d.source.Seed(d.seed, uint64(subject)<<8|uint64(t))
	// PCG states that differ little give related streams; its outputs do not.
	d.source.Seed(d.Uint64(), d.Uint64())
}

func (d *dice) chance(p float64) bool { return d.Float64() < p }

func pick[T any](d *dice, list []T) T { return list[d.IntN(len(list))] }

// zipf draws entry i with a probability near to proportional to 1/(i+head).
// A larger head flattens the top of the list.
func zipf[T any](d *dice, list []T, head float64) T {
	i := head * math.Expm1(d.Float64()*math.Log1p(float64(len(list))/head))
	return list[min(int(i), len(list)-1)]
}
