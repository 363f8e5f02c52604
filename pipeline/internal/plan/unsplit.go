package plan

// Unsplit returns p with all input as one batch, for a reason that trials have found.
func (p Plan) Unsplit(reason string) (Plan, error) {
	err := p.runWhole(reason)
	return p, err
}
