package api

import (
	"net/http"
	"strings"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/server/httpserver"
)

// maxAuthorizationBytes bounds what is parsed for a caller who is not yet known.
const maxAuthorizationBytes = 32 << 10

func anyone(next answer) answer { return next }

func (s *server) readers(next answer) answer { return s.admitted(access.Read, next) }

// keyHolders guards the graph, which no browser's token and no public index opens.
func (s *server) keyHolders(next answer) answer {
	return s.readers(func(r *http.Request, x *exchange) (any, error) {
		const why = "the graph and its scorer take an API key for this index"
		switch {
		case x.caller.IsServer():
			return next(r, x)
		case r.Header.Get("Authorization") == "":
			return nil, search.Errorf(search.Unauthorized, why)
		}
		return nil, search.Errorf(search.Forbidden, why)
	})
}

// identified finds out who is calling before it answers.
func (s *server) identified(next answer) answer {
	return func(r *http.Request, x *exchange) (_ any, err error) {
		if x.caller, err = s.identify(r); err != nil {
			return nil, err
		}
		return next(r, x)
	}
}

// admitted answers only those who have a scope on the index in the path.
func (s *server) admitted(scope access.Scope, next answer) answer {
	return func(r *http.Request, x *exchange) (_ any, err error) {
		// Caches keep the name, which as a part of the URL would keep all of it alive.
		index := strings.Clone(r.PathValue("index"))
		r.SetPathValue("index", index)
		if schema.CheckName(index) == nil {
			x.Index = index
		}
		if x.caller, err = s.identify(r); err == nil && s.Gate != nil {
			x.caller, err = s.Gate.Admit(r.Context(), x.caller, scope, index)
		}
		if err != nil {
			return nil, err
		}
		return next(withCredential(r, x.caller), x)
	}
}

// identify also tells the server, which favours known callers when it is full.
func (s *server) identify(r *http.Request) (access.Caller, error) {
	caller, err := s.checkCredentials(r)
	switch caller.Kind {
	case access.KindKey:
		httpserver.Identify(r.Context(), httpserver.KeyHolder)
	case access.KindJWT, access.KindTrusted:
		httpserver.Identify(r.Context(), httpserver.Admitted)
	}
	return caller, err
}

func (s *server) checkCredentials(r *http.Request) (access.Caller, error) {
	headers := r.Header.Values("Authorization")
	switch {
	case s.Gate == nil:
		return access.Trusted(), nil
	case len(headers) == 0:
		return s.withoutCredentials(r)
	}
	authorization := strings.Join(headers, " ")
	if len(authorization) > maxAuthorizationBytes {
		return access.Caller{}, search.Errorf(search.Unauthorized, "Authorization is longer than the limit of %d KB", maxAuthorizationBytes>>10)
	}
	words := strings.Fields(authorization)
	if len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return access.Caller{}, search.Errorf(search.Unauthorized, "Authorization must be the word Bearer and then one API key or JWT")
	}
	return s.Gate.Identify(r.Context(), words[1])
}

// challenge is the WWW-Authenticate of a 401, as in RFC 6750.
func challenge(r *http.Request) string {
	if r.Header.Get("Authorization") == "" {
		return `Bearer realm="tsute"`
	}
	return `Bearer realm="tsute", error="invalid_token"`
}

// unscoredResult is a result whose hits have no score in JSON, where an outer
// field hides an embedded one of the same name.
type unscoredResult struct {
	*search.Result
	Hits []unscoredHit `json:"hits"`
}

type unscoredHit struct {
	*search.Hit
	Score struct{} `json:"score,omitzero"`
}

func withoutScores(result *search.Result) unscoredResult {
	hits := make([]unscoredHit, len(result.Hits))
	for i := range hits {
		hits[i].Hit = &result.Hits[i]
	}
	return unscoredResult{result, hits}
}
