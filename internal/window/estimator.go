package window

// Sizes come in two units, which can differ severalfold for one text. Only an
// [Estimator] converts between them.
type (
	// Estimated tokens are worked out by us from bytes.
	Estimated int
	// Counted tokens are the provider's: a count that it reported, or our prediction of one.
	Counted int
)

// Assumed stands in for a window where one is needed and none is known.
const Assumed Counted = 128_000

// A usage is one request's size in both units.
type usage struct {
	estimated Estimated
	counted   Counted
}

// plausible reports whether the count can be of the text that we saw. It is not
// if the request is too short to tell, or the two are too far apart.
func (u usage) plausible() bool {
	ratio := float64(u.counted) / float64(u.estimated)
	near := ratio >= 0.4 && ratio <= 6
	return u.estimated >= 200 && near
}

// An Estimator predicts the provider's counts for one conversation, from one
// request of it. The zero Estimator counts one token for each estimated one.
type Estimator struct {
	measured usage
}

// Count converts the size of a part of a request.
func (e Estimator) Count(size Estimated) Counted {
	if e.measured.counted == 0 {
		return Counted(size)
	}
	ratio := float64(e.measured.counted) / float64(max(e.measured.estimated, 1))
	return Counted(float64(size) * ratio)
}

// Predict returns what the provider would count for a whole request. A ratio
// says little about a request many times the size that it was measured on, so
// it is applied up to twice that size, and the rest counts as estimated.
func (e Estimator) Predict(request Estimated) Counted {
	measured := min(request, 2*e.measured.estimated)
	return e.Count(measured) + Counted(request-measured)
}
