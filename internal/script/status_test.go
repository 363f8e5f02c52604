package script

import (
	"strings"
	"testing"
)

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
			if !s.accepts(status) {
				t.Errorf("%s: %d is a failure", tt.name, status)
			}
			s = s.Add(status)
		}
		if _, got := s.Exit(); got != tt.want {
			t.Errorf("%s: got %d, want %d", tt.name, got, tt.want)
		}
	}
	if all.accepts(1) || all.accepts(5) || all.accepts(packed) || Plainly(NoMatch).accepts(none) {
		t.Error("a failure is taken for a remark")
	}
}

func TestJudge(t *testing.T) {
	const (
		halt, killed, noMatch = "failed 3 0\n", "failed 137 0\n", "failed 1 1\n"
		badLast, complained   = "failed 5 2\n", "complained\n"
		loopFailsLast         = "began\nended 2 2 9\n"
		loopFailsEarlier      = "began\nended 0 2 9\n"
		unread                = "unread"
		loopIdle              = "began\nended 0 0 1\n"
	)
	type batch struct {
		exit  int
		notes string
	}
	plain := Statuses{}.Watched()
	all, strict := Statuses{possible: AllRemarks, packs: true}.Watched(), plain.Heeding(NoMatch)
	for _, tt := range []struct {
		name     string
		statuses Statuses
		batches  []batch // of which all but the last succeed
		ending   Ending
		want     int
	}{
		{"a failure that shows", plain, []batch{{3, halt}}, Failed, 3},
		{"a hidden failure", plain, []batch{{0, halt}}, Hid, 0},
		{"one behind which nothing matches", Plainly(NoMatch), []batch{{1, halt + noMatch}}, Hid, 1},
		{"one that is excused", plain.Excusing([]int{3}), []batch{{0, halt}}, Succeeded, 0},
		{"a hidden kill", plain, []batch{{0, killed}}, Failed, 137},
		{"a reader that left", plain, []batch{{0, "failed 141 0\n"}}, Succeeded, 0},
		{"a hidden remark", plain, []batch{{0, noMatch + badLast}}, Succeeded, 0},
		{"one that is not heeded", strict, []batch{{0, badLast}}, Hid, 0},

		{"jq 1.7 meets no JSON", Plainly(BadLast), []batch{{5, complained}}, Failed, 5},
		{"and the script hides it", plain, []batch{{0, badLast + complained}}, Hid, 0},
		{"another jq complains", plain, []batch{{0, complained}}, Succeeded, 0},
		{"no record reaches jq", Plainly(BadLast), []batch{{5, ""}, {0, "failed 1 8\n"}}, Succeeded, 5},

		{"a script fails after its records", plain, []batch{{3, ""}, {0, ""}}, Succeeded, 3},
		{"or before them", plain, []batch{{3, unread}}, Failed, 3},
		{"or nobody knows when", Statuses{}, []batch{{3, ""}}, Failed, 3},
		{"or may do better", plain.Retried(), []batch{{3, ""}}, Failed, 3},
		{"or is killed", plain, []batch{{137, ""}}, Failed, 137},
		{"a script passes on jq's status", plain, []batch{{7, badLast}, {0, ""}}, Succeeded, 0},

		{"a loop gives up", plain, []batch{{2, "began\n"}}, Failed, 2},
		{"and the script hides it", plain, []batch{{0, "began\n"}}, Hid, 0},
		{"a loop cannot start", plain, []batch{{2, "began\nended 2 0 0\n"}}, Failed, 2},
		{"a loop ends badly", plain, []batch{{0, loopFailsEarlier}, {2, loopFailsLast}}, Succeeded, 2},
		{"a loop recovers", plain, []batch{{2, loopFailsLast}, {0, loopFailsEarlier}}, Succeeded, 0},
		{"no record reaches a loop", plain, []batch{{2, loopFailsLast}, {0, loopIdle}}, Succeeded, 2},
		{"a loop's status covers a failure", all, []batch{{2, halt + loopFailsLast}}, Failed, 2},
		{"or a remark", all, []batch{{2, loopFailsLast + "failed 209 1\n"}, {209, loopFailsEarlier}}, Succeeded, 1},
		{"its bad records are wanted", strict, []batch{{0, loopFailsEarlier}}, Hid, 0},
	} {
		s := tt.statuses
		var got int
		for i, b := range tt.batches {
			status, ending := s.Judge(b.exit, b.notes, b.notes != unread)
			if isLast := i == len(tt.batches)-1; isLast && ending != tt.ending || !isLast && ending != Succeeded {
				t.Errorf("%s: batch %d has the ending %d", tt.name, i, ending)
			}
			if s, got = s.Add(status), status; ending != Failed {
				_, got = s.Exit()
			}
		}
		if got != tt.want {
			t.Errorf("%s: got %d, want %d", tt.name, got, tt.want)
		}
	}
}

func TestANoteTakerKeepsLittleOfAFlood(t *testing.T) {
	var taker NoteTaker
	for _, text := range []string{strings.Repeat("noise\n", 1e5), strings.Repeat("x", 1e6), "\ngomap-no", "te began\n"} {
		_, _ = taker.Write([]byte(text))
	}
	if got := taker.Take(); got != "began\n" || cap(taker.line) > 2*longestNote {
		t.Errorf("got %.80q, in %d bytes", got, cap(taker.line))
	}
}
