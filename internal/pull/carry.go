package pull

import (
	"context"
	"slices"

	"review/internal/finding"
	"review/internal/gate"
	"review/internal/result"
	"review/internal/syntax"
	"review/internal/tree"
)

// holdBlockers puts back each carried blocker that the report lost without grounds.
func (r *Request) holdBlockers(run Run, report *result.Report) {
	for _, rec := range r.carried {
		if slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return f.ID == rec.Finding.ID || rec.is(f) }) {
			continue
		}
		i := slices.IndexFunc(report.Dropped, rec.closedBy)
		// No commit has come since this one was raised, so nothing can have fixed it.
		unchanged := rec.Raised == r.Head && r.ledger.Last.Fingerprint == run.Fingerprint && !run.Force
		if i >= 0 && (report.Dropped[i].Stage == finding.StageDismissed || !unchanged) {
			continue
		}
		if i >= 0 {
			report.Dropped = slices.Delete(report.Dropped, i, i+1)
		}
		report.Findings = append(report.Findings, rec.Finding)
	}
}

// closedBy reports whether d is this finding, shown to be fixed or dismissed.
func (r *record) closedBy(d finding.Dropped) bool {
	return d.Stage == finding.StageValidator && d.Finding.ID == r.Finding.ID || d.Stage == finding.StageDismissed && r.is(d.Finding)
}

// followBlockers gives an alias to each carried blocker whose code was edited,
// moved or renamed. It keeps its ID, but a reviewer now finds it under another,
// which must be neither a second finding nor a way around its dismissal.
func (r *Request) followBlockers(ctx context.Context, run Run, report *result.Report) {
	if len(r.carried) == 0 {
		return
	}
	parser := func(files tree.Tree) func(string) *syntax.File {
		return func(path string) *syntax.File {
			source, err := files.Read(path)
			if err != nil {
				return nil
			}
			file, _ := syntax.Parse(ctx, path, source)
			return file
		}
	}
	source := gate.NewSource(run.Change, parser(run.Change.Head.Tree), parser(run.Change.Base.Tree))
	for i := range r.carried {
		rec := &r.carried[i]
		at := slices.IndexFunc(report.Findings, func(f finding.Finding) bool { return f.ID == rec.Finding.ID })
		if at < 0 {
			continue
		}
		now, err := gate.Ground(report.Findings[at], source)
		if err != nil || now.Hash() == rec.Finding.Hash() {
			continue
		}
		rec.Alias = now.Hash()
		twin := slices.IndexFunc(report.Findings, func(f finding.Finding) bool { return finding.Same(f, now) })
		if twin >= 0 && !slices.ContainsFunc(r.carried, func(other record) bool { return other.Finding.ID == report.Findings[twin].ID }) {
			report.Findings[at].Severity = min(report.Findings[at].Severity, report.Findings[twin].Severity)
			report.Findings = slices.Delete(report.Findings, twin, twin+1)
		}
	}
}
