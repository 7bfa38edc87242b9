package cli

import (
	"cmp"
	"context"

	"review/internal/pipeline"
	"review/internal/result"
)

// reviewTarget works out what the request names, and reviews it.
func (a *app) reviewTarget(ctx context.Context, request *runRequest) (*result.Report, error) {
	request.options.Scope.Head = cmp.Or(request.target, request.options.Scope.Head)
	session, err := pipeline.Prepare(ctx, request.options)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return a.review(ctx, request, session, pipeline.History{})
}
