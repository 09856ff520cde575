// Package shiptest tests the ways in which goldpin is installed: the action,
// release archives, go install, pre-commit and the image.
package shiptest
