package rejection

import "regexp"

var (
	quotedURL       = regexp.MustCompile(`\S+://\S+`)
	passingDownload = regexp.MustCompile(`(?i)timed?[ -]?out|deadline|temporar|connection (?:reset|refused|closed)|(?:status|code|http)\W+(?:408|429|5\d\d)\b`)
	quotedRequestID = regexp.MustCompile(`(?i)(?:request|trace|correlation)[ _-]?id\W+[\w-]+`)
)

// Passing reports whether the rejection blames an attachment for a fault that may
// be gone at the next try, such as a download that timed out.
func (r Rejection) Passing() bool {
	return r.Reason == InvalidAttachment && passingDownload.MatchString(quotedURL.ReplaceAllString(r.Message, ""))
}

// SamePlace reports whether two rejections have one reason, and point at one parameter or field.
func (r Rejection) SamePlace(other Rejection) bool {
	return r.Reason == other.Reason && r.Param == other.Param && r.Field == other.Field
}

// Repeats reports whether the rejection is an earlier one again, but for the id of the request.
func (r Rejection) Repeats(earlier Rejection) bool {
	return r.SamePlace(earlier) && quotedRequestID.ReplaceAllString(r.Message, "") == quotedRequestID.ReplaceAllString(earlier.Message, "")
}
