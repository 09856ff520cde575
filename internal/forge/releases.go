package forge

// Tag is a tag and the commit it leads to, through any tag objects.
type Tag struct{ Name, Commit string }

// Ref is a branch or a tag.
type Ref struct {
	Name      string // without "refs/"
	Object    string // a commit or, if the tag is Annotated, a tag object
	Annotated bool
}

// Release is a release or a draft of one.
type Release struct {
	ID                int64
	URL               string
	Tag, Name, Body   string
	Draft, Prerelease bool
}

// NewRelease is a release to create.
type NewRelease struct {
	Tag, Name, Body   string
	Commit            string // where the tag is made if it does not exist by the time of publishing
	Draft, Prerelease bool
	Latest            bool // false for a backport; a draft takes it from PublishRelease
}
