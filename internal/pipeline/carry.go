package pipeline

import (
	"fmt"
	"slices"

	"review/internal/finding"
	"review/internal/gate"
)

// carryBlockers brings the last review's open blockers into this one, so that a
// reviewer's silence can't clear them. Each keeps its ID.
func (r *run) carryBlockers() {
	if len(r.history.Open) == 0 {
		return
	}
	dismissals := r.dismissals()
	var dismissed []finding.Dropped
	for _, open := range r.history.Open {
		f, standing := r.relocate(open)
		// A reviewer who found it again knows where it is now.
		again := slices.IndexFunc(r.passed, func(c finding.Candidate) bool {
			return finding.Same(c.Finding, f) || !standing && c.Origin != finding.FromProof && c.File == f.File && finding.SameDefect(c.Finding, f)
		})
		if again >= 0 && r.passed[again].Origin == finding.FromProof {
			continue
		}
		if again >= 0 {
			fresh := r.passed[again].Finding
			f.Line, f.EndLine, f.BaseLine, f.Quote, f.Excerpt, f.Edits = fresh.Line, fresh.EndLine, fresh.BaseLine, fresh.Quote, fresh.Excerpt, fresh.Edits
			f.Severity = min(f.Severity, fresh.Severity)
			r.passed = slices.Delete(r.passed, again, again+1)
		}
		i := slices.IndexFunc(dismissals, func(d finding.Dismissal) bool {
			return finding.Same(d.Finding, open) || d.Finding.Title == "" && d.Finding.ID == open.ID
		})
		switch {
		case i < 0:
			r.carried = append(r.carried, f)
		case !slices.ContainsFunc(r.report.Dropped, func(d finding.Dropped) bool { return d.Stage == finding.StageDismissed && finding.Same(d.Finding, f) }):
			dismissed = append(dismissed, finding.Dropped{Finding: f, Stage: finding.StageDismissed, Reason: r.Mask(dismissalReason(dismissals[i]))})
		}
	}
	r.renumber(dismissed)
	r.report.Dropped = append(r.report.Dropped, dismissed...)
}

// relocate follows a finding to its line at this head, if its code still stands.
func (r *run) relocate(open finding.Finding) (f finding.Finding, standing bool) {
	for _, file := range r.Change.Files {
		if file.OldPath == open.File && r.Change.File(open.File) == nil {
			open.File = file.Path
		}
	}
	f, err := gate.Ground(open, r.source)
	if err != nil {
		open.Edits = nil
		return open, false
	}
	f.ID = open.ID
	return f, true
}

func dismissalReason(d finding.Dismissal) string {
	reason := "dismissed"
	if d.By != "" {
		reason += " by " + d.By
	}
	if d.Reason != "" {
		reason += ": " + d.Reason
	}
	return reason
}

// renumber gives a new suffix to each of this run's findings that has an older one's ID.
func (r *run) renumber(dismissed []finding.Dropped) {
	var fresh []*finding.Finding
	for i := range r.passed {
		fresh = append(fresh, &r.passed[i].Finding)
	}
	for i := range r.report.Dropped {
		fresh = append(fresh, &r.report.Dropped[i].Finding)
	}
	for _, list := range [][]finding.Finding{r.report.Advisory, r.report.PreExisting} {
		for i := range list {
			fresh = append(fresh, &list[i])
		}
	}
	old, taken := map[string]bool{}, map[string]bool{}
	for _, f := range r.carried {
		old[f.ID] = true
	}
	for _, d := range dismissed {
		old[d.Finding.ID] = true
	}
	for _, f := range fresh {
		taken[f.ID] = true
	}
	for _, f := range fresh {
		for n := 2; old[f.ID]; n++ {
			if id := fmt.Sprintf("%s-%d", f.Hash(), n); !taken[id] {
				f.ID, taken[id] = id, true
			}
		}
	}
}
