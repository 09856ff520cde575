// Package version names the release.
package version

// Version is written by the release pull request.
const Version = "6.1.0"
