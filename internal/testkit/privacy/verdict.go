package privacy

import (
	"errors"
	"strings"
)

// objection is a reason that the manual gives for refusing a command.
type objection struct {
	reason string
	// says is part of the message in lower case, which fits both an option and its flag.
	says string
	// optional is for what depends on more than the model knows.
	optional bool
}

func exposure(reason string) objection {
	return objection{reason: reason, says: "exposure"}
}

var (
	misfit = objection{reason: "a row does not fit", says: "level"}
	// A later change may have made the put void.
	misfitPut = objection{reason: "a put does not fit the new schema", says: "level", optional: true}

	journalGone   = objection{reason: "the changes since are gone", says: "no longer keeps them all", optional: true}
	clockJump     = objection{reason: "a doubtful clock drops most people", says: "if the clock is right", optional: true}
	expiredValues = objection{reason: "a fast clock drops all who have a value to hide by", says: "no document would have a value", optional: true}
)

// accepted reports whether a command took effect. It fails the test if the command
// should have been refused, or was refused for no reason.
func (l *life) accepted(command string, err error, objections []objection) bool {
	l.Helper()
	if errors.Is(err, ErrInterrupted) {
		l.happened(command + ": interrupted")
		return false
	}
	if err == nil {
		for _, o := range objections {
			if !o.optional {
				l.Fatalf("%s was not refused: %s", command, o.reason)
			}
		}
		l.happened(command + ": done")
		return true
	}
	for _, o := range objections {
		if strings.Contains(strings.ToLower(err.Error()), o.says) {
			l.note("%s: %v", command, err)
			l.count(command + ": refused")
			l.count("refused: " + o.reason)
			return false
		}
	}
	l.Fatalf("%s failed: %v\nthe reasons that it may have had: %+v", command, err, objections)
	return false
}
