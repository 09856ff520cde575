package pin

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
)

// maxHCLBytes is far below the limit for other files: the parser holds a hundred bytes for each token.
const maxHCLBytes = 1 << 20

// expressionTag marks a scalar that holds the source of an HCL expression.
const expressionTag = "!expression"

func (v value) isExpression() bool { return v.is(yaml.ScalarNode) && v.node.Tag == expressionTag }

// parseHCL gives a Terraform file or a Nomad job the tree that it would have in Terraform's JSON syntax.
func (t *text) parseHCL() ([]*yaml.Node, error) {
	reader, validate := "Terraform", "`terraform validate`"
	if mayBeJob(t.name) {
		reader, validate = "Nomad", "`nomad job run -output`"
	}
	if len(t.data) > maxHCLBytes {
		return nil, diag.New(diag.Position{File: t.name}, "limit", "the file is larger than the limit of 1 MiB for "+reader, "split it into smaller files")
	}
	if contains(t.data, "\r") && !contains(t.data, "\n") { // a comment would swallow the whole file
		return nil, diag.New(diag.Position{File: t.name}, "encoding", "its lines end in CR alone, which "+reader+" takes for one line", "save it with LF or CRLF")
	}
	tokens, problems := hclsyntax.LexConfig(t.data, t.name, hcl.InitialPos)
	if at, deep := nestsTooDeeply(tokens); deep {
		return nil, manifest.TooDeep(t.position(at))
	}
	var file *hcl.File
	if !problems.HasErrors() {
		file, problems = hclsyntax.ParseConfig(t.data, t.name, hcl.InitialPos)
	}
	for _, problem := range problems {
		if problem.Severity == hcl.DiagError {
			at := diag.Position{File: t.name}
			if problem.Subject != nil {
				at = t.position(min(problem.Subject.Start.Byte, len(t.data)))
			}
			return nil, diag.New(at, "syntax", "not valid HCL: "+problem.Summary, "mend the file until "+validate+" accepts it")
		}
	}
	return []*yaml.Node{t.hclBody(file.Body.(*hclsyntax.Body))}, nil
}

// nestsTooDeeply guards the parser, which recurses without a limit on brackets and on some operators.
func nestsTooDeeply(tokens hclsyntax.Tokens) (at int, deep bool) {
	operators := []int{0} // since the last comma or attribute, for each open bracket
	depth := 0
	for _, token := range tokens {
		last := len(operators) - 1
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			operators, depth = append(operators, 0), depth+1
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			if last > 0 {
				operators, depth = operators[:last], depth-1-operators[last]
			}
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion:
			operators[last], depth = operators[last]+1, depth+1
		case hclsyntax.TokenStar: // of a splat, it outlasts its brackets
			operators[max(last-1, 0)]++
			depth++
		case hclsyntax.TokenComma, hclsyntax.TokenEqual:
			operators[last], depth = 0, depth-operators[last]
		}
		if depth > manifest.MaxDepth {
			return token.Range.Start.Byte, true
		}
	}
	return 0, false
}

func (t *text) hclBody(body *hclsyntax.Body) *yaml.Node {
	node := t.nodeAt(yaml.MappingNode, body.SrcRange.Start.Byte)
	inOrder := func(a, b *hclsyntax.Attribute) int { return a.SrcRange.Start.Byte - b.SrcRange.Start.Byte }
	for _, attribute := range slices.SortedFunc(maps.Values(body.Attributes), inOrder) {
		node.Content = append(node.Content, t.verbatim(attribute.NameRange.Start.Byte, attribute.NameRange.End.Byte), t.hclValue(attribute.Expr))
	}
	lists := map[string]*yaml.Node{}
	for _, block := range body.Blocks {
		content, at := t.hclBody(block.Body), block.TypeRange.Start.Byte
		for i := len(block.Labels) - 1; i >= 0; i-- {
			labelled := t.nodeAt(yaml.MappingNode, at)
			labelled.Content = []*yaml.Node{keyNode(block.Labels[i], labelled.Line), content}
			content = labelled
		}
		if lists[block.Type] == nil {
			lists[block.Type] = t.nodeAt(yaml.SequenceNode, at)
			node.Content = append(node.Content, keyNode(block.Type, lists[block.Type].Line), lists[block.Type])
		}
		lists[block.Type].Content = append(lists[block.Type].Content, content)
	}
	return node
}

func (t *text) hclValue(expression hclsyntax.Expression) *yaml.Node {
	start, end := expression.Range().Start.Byte, expression.Range().End.Byte
	switch expression := expression.(type) {
	case *hclsyntax.ParenthesesExpr:
		return t.hclValue(expression.Expression)
	case *hclsyntax.TupleConsExpr:
		list := t.nodeAt(yaml.SequenceNode, start)
		for _, item := range expression.Exprs {
			list.Content = append(list.Content, t.hclValue(item))
		}
		return list
	case *hclsyntax.ObjectConsExpr:
		object := t.nodeAt(yaml.MappingNode, start)
		for _, item := range expression.Items {
			key := t.verbatim(item.KeyExpr.Range().Start.Byte, item.KeyExpr.Range().End.Byte)
			key.Value = strings.Trim(key.Value, `"`)
			object.Content = append(object.Content, key, t.hclValue(item.ValueExpr))
		}
		return object
	case *hclsyntax.TemplateExpr:
		if t.data[start] == '"' {
			return t.verbatim(start+1, end-1)
		}
	case *hclsyntax.LiteralValueExpr:
		// A number is plain, so that 1.10 gains its quotes as in YAML.
		literal := t.verbatim(start, end)
		if literal.Style = 0; expression.Val.IsNull() {
			literal.Tag = "!!null"
		}
		return literal
	}
	source := t.verbatim(start, end)
	source.Tag = expressionTag
	return source
}
