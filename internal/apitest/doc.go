// Package apitest holds the public packages to what was released: their exported API, and their use by another module.
package apitest
