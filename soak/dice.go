package main

import (
	"math"
	"math/rand/v2"
	"time"
)

// dice make every choice of one run.
type dice struct{ *rand.Rand }

func newDice(seed uint64, run int) dice {
	return dice{rand.New(rand.NewPCG(seed, uint64(run)*0x9e3779b97f4a7c15))}
}

func (d dice) percent(p int) bool { return d.IntN(100) < p }

// between returns a number from low to high, both included.
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

// scale is like between, but every order of magnitude is as likely. low is positive.
func (d dice) scale(low, high int) int {
	return min(int(float64(low)*math.Pow(float64(high+1)/float64(low), d.Float64())), high)
}

func (d dice) delay(low, high time.Duration) time.Duration {
	return time.Duration(d.scale(int(low), int(high)))
}

// pick returns one of the choices. Repeating one makes it likelier.
func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }
