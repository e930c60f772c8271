package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/kube-offhours/offhours/internal/decide"
	"github.com/kube-offhours/offhours/internal/override"
	"github.com/kube-offhours/offhours/internal/overview"
	"github.com/kube-offhours/offhours/internal/policy"
	"github.com/kube-offhours/offhours/internal/usertext"
	"github.com/kube-offhours/offhours/internal/zones"
)

// longestDay reaches back to the browser's midnight, whatever its zone.
const longestDay = 25 * time.Hour

// The JSON of this file is for the page alone, and is not promised to anyone.
type week struct {
	Context   string           `json:"context"`
	Now       time.Time        `json:"now"`
	Notes     []string         `json:"notes"`
	Savings   overview.Savings `json:"savings"`
	Workloads []row            `json:"workloads"`
	// Partial means that a selector hides workloads, which a whole namespace's override would reach too.
	Partial bool `json:"partial"`
}

type row struct {
	overview.Row
	Ref      string `json:"ref"`
	Count    string `json:"count"`
	Outlook  string `json:"outlook"`
	Managed  bool   `json:"managed"`
	Excluded bool   `json:"excluded"`
	// Timeline has the routine for the hours that are past.
	Timeline overview.Timeline `json:"timeline"`
}

// zoneOf returns the zone of the browser's clock. If that is unknown here, it is this machine's, which is mostly the same.
func zoneOf(r *http.Request) *time.Location {
	if zone, err := zones.Load(cmp.Or(r.URL.Query().Get("zone"), "UTC")); err == nil {
		return zone
	}
	return time.Local
}

func (s *Server) week(r *http.Request) (week, error) {
	ctx := r.Context()
	snapshot, err := s.Scope.Load(ctx)
	if err != nil {
		return week{}, err
	}
	now := snapshot.Now.In(zoneOf(r))
	snapshot.Now = now
	snapshot.Workloads = slices.DeleteFunc(snapshot.Workloads, func(ref decide.Ref) bool { return snapshot.Fleet.Get(ref).Self })
	savings, savingsErr := snapshot.Savings(ctx, now, s.Prices)
	rows, err := snapshot.Rows(ctx, snapshot.Workloads)
	w := week{
		Context: s.Context, Now: now, Notes: slices.Concat(snapshot.Notes, savings.LeftOut), Savings: savings,
		Workloads: []row{}, Partial: s.Scope.Selector != "",
	}
	if len(savings.IfUnused) > 0 {
		w.Notes = append(w.Notes, "the bars and the savings assume that no request or deploy wakes anything")
	}
	for _, shown := range rows {
		past, _ := snapshot.Routine(ctx, shown.Ref, now.Add(-longestDay), now) // The Row warns of a forecast that fails.
		ahead := slices.DeleteFunc(slices.Clone(shown.Timeline), func(p overview.Point) bool { return p.At.Sub(now) > overview.Week+time.Hour })
		w.Workloads = append(w.Workloads, row{
			Row: shown, Ref: shown.Ref.String(), Count: shown.CountWithUnit, Outlook: shown.Outlook.Words,
			Managed: shown.Managed, Excluded: shown.Excluded, Timeline: append(past, ahead...),
		})
	}
	return w, cmp.Or(savingsErr, err)
}

type overrideRequest struct {
	Action    override.Action `json:"action"`
	Namespace string          `json:"namespace"`
	// Ref is empty for the whole namespace, and For for the default.
	Ref string `json:"ref"`
	For string `json:"for"`
}

type overrideReply struct {
	Outcome  string   `json:"outcome"`
	Warnings []string `json:"warnings"`
}

func (s *Server) override(r *http.Request) (reply overrideReply, _ error) {
	scope, request, err := s.readOverride(r.Body)
	if err != nil {
		return reply, requestError{err}
	}
	result, err := override.Write(r.Context(), scope, request)
	if err != nil {
		return reply, err
	}
	reply.Outcome = "nothing to change"
	if len(result.Edits) > 0 {
		reply.Outcome = result.Edits[0].Outcome(scope.Clock.Now().In(zoneOf(r)))
	}
	review, err := override.Results{result}.Settle(r.Context())
	reply.Warnings = review.Warnings
	return reply, err
}

func (s *Server) readOverride(body io.Reader) (scope overview.Scope, request override.Request, err error) {
	const mostBytes = 4096
	var asked overrideRequest
	if err := json.NewDecoder(io.LimitReader(body, mostBytes)).Decode(&asked); err != nil {
		return scope, request, fmt.Errorf("the request is not JSON: %w", err)
	}
	scope, request = s.Scope, override.Request{Action: asked.Action, All: asked.Ref == ""}
	switch {
	case !slices.Contains([]override.Action{override.Wake, override.Sleep, override.Resume}, asked.Action):
		return scope, request, fmt.Errorf("there is no such action as %s", usertext.Quote(string(asked.Action)))
	case asked.Namespace == "" || scope.Namespace != "" && asked.Namespace != scope.Namespace:
		return scope, request, fmt.Errorf("the namespace %s is not on this page", usertext.Quote(asked.Namespace))
	case request.All && scope.Selector != "":
		return scope, request, errors.New("this page shows only a part of the namespace")
	case !request.All:
		scope.Names, err = overview.ParseNames([]string{asked.Ref})
	}
	scope.Namespace = asked.Namespace
	if err == nil && asked.For != "" {
		var length time.Duration
		length, err = policy.ParseDuration(asked.For)
		request.Until = scope.Clock.Now().Add(length)
	}
	return scope, request, err
}
