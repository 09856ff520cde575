// Package forgetest holds the contract of forge.Forge: one suite that runs against the in-memory GitHub
// and a real Gitea, through the interface and through the built program.
package forgetest
