package community

import (
	"math"
	"math/big"
	"slices"
)

const (
	// The median number of friends is about half of meanFriends.
	meanFriends = 26
	// spread is the σ of the log-normal number of friends.
	spread = 1.14
	// neighbourhoodSize is the number of people in a neighbourhood.
	neighbourhoodSize = 200
	// Of every `cultures` consecutive ranks, japaneseCultures speak Japanese.
	cultures, japaneseCultures = 5, 3
	heaviestWeight             = 1000
)

// society decides who knows whom, by arithmetic alone.
//
// People are ranked from least to most sociable. A group is a class of ranks
// modulo some number, so each has its quiet members and its hubs. Everyone is
// in one neighbourhood, which shares a region, and one club, which shares an
// interest. Both moduli are multiples of cultures, so a group has one language.
type society struct {
	people                int
	seed                  uint64
	neighbourhoods, clubs int
	// stride and its inverse scatter ranks over ids.
	stride, inverse int
}

func newSociety(people int, seed uint64) *society {
	s := &society{people: people, seed: seed}
	perCulture := max(1, people/neighbourhoodSize/cultures)
	s.neighbourhoods = cultures * perCulture
	// The golden ratio keeps the two kinds of group from lining up.
	s.clubs = cultures * int(math.Ceil(float64(perCulture)*math.Phi))
	for s.stride = int(float64(people)/math.Phi) + 1; ; s.stride++ {
		if inverse := new(big.Int).ModInverse(big.NewInt(int64(s.stride)), big.NewInt(int64(people))); inverse != nil {
			s.inverse = int(inverse.Int64())
			return s
		}
	}
}

func (s *society) rank(id int) int { return id * s.stride % s.people }

func (s *society) id(rank int) int { return (rank*s.inverse+s.people-1)%s.people + 1 }

// sociability maps a rank to a standard normal value.
func (s *society) sociability(rank int) float64 {
	return math.Sqrt2 * math.Erfinv((2*float64(rank)+1)/float64(s.people)-1)
}

// befriend returns the ranks of someone's more sociable friends, reusing buf.
// The rest of their friends pick them, so every friendship is made once.
func (s *society) befriend(d *dice, rank int, buf []int) []int {
	d.seek(topicFriends, rank)
	own := s.sociability(rank)
	expected := meanFriends * math.Exp(spread*(own-spread/2))
	friends := buf[:0]
	for range int(expected + d.Float64()) {
		// Meeting people in proportion to their number of friends shifts a
		// log-normal's exponent by σ.
		other := d.NormFloat64() + spread
		if other <= own {
			continue
		}
		near := int(float64(s.people) * math.Erfc(-other/math.Sqrt2) / 2)
		// When the group's member at that level is already a friend, a
		// stranger as sociable stands in, which preserves the distribution.
		for _, modulus := range [...]int{s.meetingPlace(d), cultures, 1} {
			friend := near - near%modulus + rank%modulus
			if rank < friend && friend < s.people && !slices.Contains(friends, friend) {
				friends = append(friends, friend)
				break
			}
		}
	}
	return friends
}

// weight draws the strength of the friendship between two ranks, like a count of messages in
// a month. It is log-normal, and higher between neighbours.
func (s *society) weight(d *dice, a, b int) int {
	median := 1.0
	if a%s.neighbourhoods == b%s.neighbourhoods {
		median = 2
	}
	return min(1+int(median*math.Exp(1.4*d.NormFloat64())), heaviestWeight)
}

// meetingPlace draws the group in which a friendship begins, as its modulus: the
// neighbourhood, the club, those of one language, or everyone.
func (s *society) meetingPlace(d *dice) int {
	switch p := d.Float64(); {
	case p < 0.55:
		return s.neighbourhoods
	case p < 0.85:
		return s.clubs
	case p < 0.97:
		return cultures
	default:
		return 1
	}
}
