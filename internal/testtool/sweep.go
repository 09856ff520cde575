package testtool

import "os"

// measuring reports whether every test is to run, and in full.
func measuring() bool { return os.Getenv("CI") != "" || os.Getenv("GOLDPIN_MEASURE") != "" }

// Rounds is how many random cases a test tries: all where Slow tests run, and otherwise a tenth.
func Rounds(all int) int {
	if measuring() {
		return all
	}
	return max(all/10, 1)
}

// Sample is the cases of a sweep: all where Slow tests run, and otherwise at most so many, each from the middle of an equal share.
func Sample[T any](all []T, most int) []T {
	if measuring() || len(all) <= most {
		return all
	}
	sample := make([]T, most)
	for i := range sample {
		sample[i] = all[(2*i+1)*len(all)/(2*most)]
	}
	return sample
}
