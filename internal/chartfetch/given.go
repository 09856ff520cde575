package chartfetch

import "slices"

// Answer is a request and its chart, in a form that can be handed to another process.
type Answer struct {
	Request Request
	Chart   Chart
}

// Given returns Charts that have these answers and no others. They use no network, cache or credentials.
func Given(answers []Answer) *Charts {
	if len(answers) == 0 {
		return nil
	}
	return &Charts{given: answers}
}

func (c *Charts) findGiven(request Request) (Chart, error) {
	if i := slices.IndexFunc(c.given, func(answer Answer) bool { return answer.Request == request }); i >= 0 {
		return c.given[i].Chart, nil
	}
	return Chart{}, ErrOff
}
