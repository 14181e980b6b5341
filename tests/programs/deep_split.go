// Under 50 frames of 400 bytes, heavy() does three times the work of light().
package main

var sink uint32

//go:noinline
func spin(count uint32) {
	state := count
	for ; count > 0; count-- {
		state = state*1664525 + 1013904223
	}
	sink = state
}

//go:noinline
func heavy(unit uint32) { spin(3 * unit) }

//go:noinline
func light(unit uint32) { spin(unit) }

//go:noinline
func descend(depth int) byte {
	var frame [400]byte
	frame[depth] = byte(sink)
	if depth > 1 {
		return descend(depth-1) + frame[sink%400]
	}
	// Rounds of one length can keep step with the sampling clock, which skews the split.
	for round, seed := 0, uint32(1); round < 120; round++ {
		seed = seed*1664525 + 1013904223
		heavy(250000 + seed>>13)
		light(250000 + seed>>13)
	}
	return frame[sink%400]
}

func main() { descend(50) }
