package cli

import (
	"context"

	"review/internal/pipeline"
	"review/internal/result"
)

// reviewInMode reviews, and acts on the findings as the mode asks. The caller delivers the report.
func (a *app) reviewInMode(ctx context.Context, _ *runRequest, session *pipeline.Session, history pipeline.History) (*result.Report, error) {
	return session.Review(ctx, history)
}
