package nomad

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/nomadjob"
	"github.com/goldpin/goldpin/schema"
)

// readByFunctions returns what a job's file(), fileset() and the like may read, from the config's folder.
// A path that is worked out may lead to any file in the folder that it starts with.
func readByFunctions(job []byte, target schema.Target) (files, folders []string) {
	if !nomadjob.IsHCL(target.Nomad) {
		return nil, nil
	}
	tokens := tokensOf(job)
	for i := range tokens {
		function := calledAt(tokens[i:])
		if !strings.HasPrefix(function, "file") && function != "templatefile" {
			continue
		}
		argument := tokens[i+2:]
		if calledAt(argument) == "abspath" {
			argument = argument[2:]
		}
		start, isWhole := literalStart(argument)
		switch name := path.Join(target.Folder, start); {
		case path.IsAbs(start):
		case !isWhole:
			folders = append(folders, path.Join(target.Folder, path.Dir(start)))
		case function == "fileset":
			folders = append(folders, name)
		default:
			files = append(files, name)
		}
	}
	return files, folders
}

func tokensOf(job []byte) hclsyntax.Tokens {
	tokens, _ := hclsyntax.LexConfig(manifest.Decode(job), "", hcl.InitialPos) // nomad reports the faults
	tokens = slices.DeleteFunc(tokens, func(token hclsyntax.Token) bool {
		return token.Type == hclsyntax.TokenNewline || token.Type == hclsyntax.TokenComment
	})
	return tokens
}

// withoutChance makes each uuidv4() follow the stand-in. Goldens then hold, and a plan shows that every release changes it.
func withoutChance(job []byte, standIn string) []byte {
	job = manifest.Decode(job)
	tokens := tokensOf(job)
	for i, token := range slices.Backward(tokens) {
		if calledAt(tokens[i:]) == "uuidv4" {
			job = slices.Concat(job[:token.Range.Start.Byte], []byte(`uuidv5("dns", "`+standIn+`"`), job[tokens[i+1].Range.End.Byte:])
		}
	}
	return job
}

func startsWith(tokens hclsyntax.Tokens, types ...hclsyntax.TokenType) bool {
	return len(tokens) >= len(types) &&
		slices.EqualFunc(tokens[:len(types)], types, func(token hclsyntax.Token, kind hclsyntax.TokenType) bool { return token.Type == kind })
}

// calledAt returns the name of the function whose call the tokens start with, or "".
func calledAt(tokens hclsyntax.Tokens) string {
	if !startsWith(tokens, hclsyntax.TokenIdent, hclsyntax.TokenOParen) {
		return ""
	}
	return string(tokens[0].Bytes)
}

// literalStart returns the text that an argument starts with, and whether that is all of it.
func literalStart(argument hclsyntax.Tokens) (start string, isWhole bool) {
	if !startsWith(argument, hclsyntax.TokenOQuote, hclsyntax.TokenQuotedLit) {
		return "", false
	}
	return string(argument[1].Bytes), startsWith(argument[2:], hclsyntax.TokenCQuote)
}

func allUnder(folders []string) (globs []string) {
	for _, folder := range folders {
		globs = append(globs, path.Join(glob.Escape(folder), "**"))
	}
	return globs
}
