// Package test holds the tests of the whole program: they build gomap, and run it
// as a user would. Most are the transcripts in testdata/script.
//
//	go test ./test -run TestScript/filter-order
package test
