package pull

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"review/internal/change"
	"review/internal/finding"
	"review/internal/result"
	"review/internal/secrets"
	"review/internal/text"
)

// update enters a report's outcome in the records. carried holds the blockers that the review was given.
func (l *ledger) update(run Run, report *result.Report, carried []record) {
	head := run.Change.Head.Name
	wasCarried := func(r *record) bool {
		return slices.ContainsFunc(carried, func(c record) bool { return c.Finding.ID == r.Finding.ID && c.is(r.Finding) })
	}
	for i := range l.Records {
		l.Records[i].Current = false
	}
	for _, f := range report.Findings {
		r := l.find(
			func(r *record) bool { return !r.Current && r.Finding.ID == f.ID && r.is(f) },
			func(r *record) bool { return !r.Current && r.is(f) },
			func(r *record) bool {
				return !r.Current && r.Finding.ID == f.ID && wasCarried(r) && !closedIn(report, r)
			})
		if r == nil {
			l.Records = append(l.Records, record{Unposted: true})
			r = &l.Records[len(l.Records)-1]
		}
		if r.Status != open {
			r.Raised = head
		}
		r.Finding, r.Status, r.Commit, r.Current = f, open, head, true
		if i := slices.IndexFunc(carried, func(c record) bool { return c.Finding.ID == f.ID }); i >= 0 {
			r.Alias = carried[i].Alias
		}
	}
	for _, d := range report.Dropped {
		if d.Stage == finding.StageDismissed {
			l.enterDismissed(d, head)
		}
	}
	for i := range l.Records {
		r := &l.Records[i]
		if r.Status != open || r.Current {
			continue
		}
		// Silence fixes no blocker: that takes a validator's word, or a check that no longer fires.
		validated := wasCarried(r) && closedIn(report, r)
		lapsed := len(report.Failures) == 0 && (r.proven() || !r.Finding.Blocking && !r.Finding.Blocks(run.FailOn) && rewritten(r.Finding, run.Change))
		if validated || lapsed {
			r.Status, r.Commit, r.Unposted = fixed, head, false
		}
	}
}

func closedIn(report *result.Report, r *record) bool {
	return slices.ContainsFunc(report.Dropped, r.closedBy)
}

// enterDismissed records a finding that the gate dropped. One that was named
// by its ID alone gets its words here, and from then on survives a shifted suffix.
func (l *ledger) enterDismissed(d finding.Dropped, head string) {
	f := d.Finding
	r := l.find(func(r *record) bool { return r.is(f) && (!r.Current || r.Status == dismissed) })
	if r == nil {
		i := slices.IndexFunc(l.loose, func(c *command) bool { return c.id == f.ID })
		if i < 0 {
			return
		}
		l.Records = append(l.Records, record{Finding: f, Commit: head})
		r = &l.Records[len(l.Records)-1]
		r.dismiss(l.loose[i])
	}
	r.Status, r.Current, r.why = dismissed, true, cmp.Or(r.why, d.Reason)
}

// rewritten reports whether the code that a finding quotes is no longer part of the change.
func rewritten(f finding.Finding, c *change.Change) bool {
	if f.BaseLine > 0 {
		return c.File(f.File) == nil
	}
	source, err := c.Head.Tree.Read(f.File)
	if err != nil || secrets.HasMask(f.Quote) {
		return errors.Is(err, fs.ErrNotExist)
	}
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	return !strings.Contains(squeeze(text.Decode(source)), squeeze(strings.TrimSuffix(f.Quote, "…")))
}
