package script

import "testing"

func TestStatusesFold(t *testing.T) {
	all := Statuses{possible: AllRemarks, packs: true}
	const none, bad, dropped = packed + int(NoMatch), packed + int(BadLast), packed + int(Dropped)
	for _, tt := range []struct {
		name     string
		statuses Statuses
		batches  []int
		want     int
	}{
		{"no batch", Plainly(NoMatch), nil, 0},
		{"no match anywhere", Plainly(NoMatch), []int{1, 1}, 1},
		{"a match in one batch", Plainly(NoMatch), []int{1, 0, 1}, 0},
		{"no match is excused", Plainly(NoMatch).Excusing([]int{1}), []int{1}, 0},
		{"jq recovers", Plainly(BadLast), []int{5, 0}, 0},
		{"jq ends badly", Plainly(BadLast), []int{0, 5}, 5},
		{"iconv drops early", Plainly(Dropped), []int{1, 0}, 1},
		{"packed: jq recovers, and nothing matches", all, []int{bad | none, none}, 1},
		{"packed: a bad record comes before no match", all, []int{none, bad | none}, 5},
		{"packed: a match beside a bad record", all, []int{bad, none}, 0},
		{"packed: only some are reported", all.Reporting(BadLast), []int{dropped | none}, 0},
	} {
		s := tt.statuses
		for _, status := range tt.batches {
			if !s.Accepts(status) {
				t.Errorf("%s: %d is a failure", tt.name, status)
			}
			s = s.Add(status)
		}
		if _, got := s.Exit(); got != tt.want {
			t.Errorf("%s: got %d, want %d", tt.name, got, tt.want)
		}
	}
	if all.Accepts(1) || all.Accepts(5) || all.Accepts(packed) || Plainly(NoMatch).Accepts(none) {
		t.Error("a failure is taken for a remark")
	}
}
