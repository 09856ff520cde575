// Package release is the way from a change to its consumers: the plan and the next version, the release pull request, the
// tag and release, and the follow-ups. Each run reads what exists and does only what is missing.
//
// Load a config with schema.Load, open its checkout with OpenCheckout, and call MakePlans or Run. To write to a forge, fill
// in the request's Audience from ConnectGitHub or ConnectGitea.
//
// Importing this package changes nothing in a program. Two things that the goldpin command does are left to it:
//
//   - Helm writes to the standard logger about odd values, and quotes them. They may be passwords, so discard that
//     output with log.SetOutput where others can read it.
//   - A consumer's own values are rendered only in a program that has called ServeChild.
package release
