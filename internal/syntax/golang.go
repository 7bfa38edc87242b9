package syntax

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A goReader fills a File from go/parser's tree.
type goReader struct {
	*source
	file   *File
	layout *layout
	base   token.Pos
	// named holds the identifiers that an enclosing node has accounted for.
	named map[*ast.Ident]bool
}

func parseGo(src *source) *File {
	files := token.NewFileSet()
	base := token.Pos(files.Base())
	root, err := parser.ParseFile(files, "", src.code, parser.ParseComments|parser.SkipObjectResolution)
	file := &File{Language: Go, Lines: len(src.starts), Package: root.Name.Name, Bound: map[string]int{}}
	if list := (scanner.ErrorList{}); errors.As(err, &list) {
		for _, e := range list[:min(len(list), maxErrors)] {
			// Lines come from offsets, which a //line comment can't move.
			file.Errors = append(file.Errors, Error{src.line(e.Pos.Offset), e.Msg})
		}
	}
	r := &goReader{source: src, file: file, layout: newLayout(src), base: base, named: map[*ast.Ident]bool{}}
	for _, spec := range root.Imports {
		r.addImport(spec)
	}
	for _, decl := range root.Decls {
		r.declare(decl)
		ast.Walk(goVisitor{goReader: r}, decl)
	}
	for _, group := range root.Comments {
		for _, c := range group.List {
			r.layout.comment(file, r.offset(c.Pos()), r.offset(c.End()), len(src.starts))
		}
	}
	if root.Package.IsValid() {
		r.layout.code(Span{r.lineAt(root.Package), len(src.starts)})
	}
	file.Directives = r.layout.directives(Go)
	return file
}

// offset clamps, since the nodes of a broken file can lie outside it.
func (r *goReader) offset(pos token.Pos) int { return min(max(int(pos-r.base), 0), len(r.code)) }
func (r *goReader) lineAt(pos token.Pos) int { return r.line(r.offset(pos)) }
func (r *goReader) lines(n ast.Node) Span    { return r.span(r.offset(n.Pos()), r.offset(n.End())) }

func (r *goReader) between(from, to token.Pos) string {
	return r.code[r.offset(from):r.offset(max(from, to))]
}

func (r *goReader) addImport(spec *ast.ImportSpec) {
	module, _ := strconv.Unquote(spec.Path.Value) // a malformed path is among the file's errors
	imported := Import{Module: module, Local: path.Base(module), Line: r.lineAt(spec.Pos())}
	if _, err := strconv.Atoi(strings.TrimPrefix(imported.Local, "v")); err == nil {
		imported.Local = path.Base(path.Dir(module))
	}
	if spec.Name != nil {
		if imported.Local = spec.Name.Name; imported.Local == "." {
			imported.Name = Wildcard
		}
	}
	r.file.Imports = append(r.file.Imports, module)
	r.file.Imported = append(r.file.Imported, imported)
}

func (r *goReader) addSymbol(s Symbol, n ast.Node, head string) {
	if s.Name == "_" {
		return
	}
	if s.Qualified = s.Name; s.Owner != "" {
		s.Qualified = s.Owner + "." + s.Name
	}
	lines := r.lines(n)
	s.StartLine, s.EndLine, s.Signature = lines.From, lines.To, signature(head)
	s.SignatureEnd = s.StartLine + strings.Count(head, "\n")
	r.file.Symbols = append(r.file.Symbols, s)
}

func (r *goReader) declare(decl ast.Decl) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		s := Symbol{Name: decl.Name.Name, Kind: Function, Arities: goArity(decl.Type)}
		if decl.Recv != nil && len(decl.Recv.List) > 0 {
			s.Owner, s.Receiver = goTypeName(decl.Recv.List[0].Type), true
		}
		r.addSymbol(s, decl, r.between(decl.Pos(), decl.Type.End()))
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				head, _, _ := strings.Cut(r.between(spec.Pos(), spec.End()), "{")
				r.addSymbol(Symbol{Name: spec.Name.Name, Kind: Type}, spec, "type "+head)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					head := decl.Tok.String() + " " + name.Name
					if spec.Type != nil {
						head += " " + r.between(spec.Type.Pos(), spec.Type.End())
					}
					r.addSymbol(Symbol{Name: name.Name, Kind: Value}, spec, head)
				}
			}
		}
	}
}

func goTypeName(expr ast.Expr) string {
	for n := range ast.Preorder(expr) {
		if id, ok := n.(*ast.Ident); ok {
			return id.Name
		}
	}
	return ""
}

func goArity(fn *ast.FuncType) []Arity {
	n := fn.Params.NumFields()
	if n > 0 {
		if _, ok := fn.Params.List[len(fn.Params.List)-1].Type.(*ast.Ellipsis); ok {
			return []Arity{{Min: n - 1, Max: n - 1, Variadic: true}}
		}
	}
	return []Arity{{Min: n, Max: n}}
}

// A goVisitor stands at one node, and knows what is around it.
type goVisitor struct {
	*goReader
	parent ast.Node
	at     nesting
}

// Visit implements ast.Visitor.
func (v goVisitor) Visit(n ast.Node) ast.Visitor {
	switch n := n.(type) {
	case nil, *ast.CommentGroup, *ast.ImportSpec:
		return nil
	case *ast.Ident:
		v.refer(n, Uncounted)
		v.layout.code(v.lines(n))
		return nil
	case *ast.BasicLit:
		if lines := v.lines(n); lines.To > lines.From {
			v.file.Literals = append(v.file.Literals, lines)
		}
	}
	if v.standsAlone(n) {
		v.layout.code(v.lines(n))
	}
	v.readNames(n)
	return goVisitor{v.goReader, n, v.measure(n)}
}

// standsAlone reports whether a directive can stand above n. The links of a chain
// are left out also because finding their ends takes as long as the chain.
func (v goVisitor) standsAlone(n ast.Node) bool {
	switch parent := v.parent.(type) {
	case *ast.CallExpr:
		return parent.Fun != n
	case *ast.IfStmt:
		return parent.Else != n
	case *ast.CompositeLit, *ast.FieldList:
		return true
	}
	_, isExpr := n.(ast.Expr)
	return !isExpr
}

func (v goVisitor) measure(n ast.Node) nesting {
	switch n := n.(type) {
	case *ast.FuncDecl, *ast.FuncLit:
		return v.at.function(v.lineAt(n.Pos()))
	case *ast.IfStmt:
		outer, ok := v.parent.(*ast.IfStmt)
		return v.at.branch(v.file, v.lineAt(n.Pos()), !ok || outer.Else != n)
	case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return v.at.branch(v.file, v.lineAt(n.Pos()), true)
	case *ast.BinaryExpr:
		if outer, ok := v.parent.(*ast.BinaryExpr); (n.Op == token.LAND || n.Op == token.LOR) && (!ok || outer.Op != n.Op) {
			return v.at.branch(v.file, v.lineAt(n.OpPos), false)
		}
	}
	return v.at
}

// readNames sorts the identifiers right under n into definitions and uses.
func (v goVisitor) readNames(n ast.Node) {
	switch n := n.(type) {
	case *ast.FuncDecl:
		v.bind(n.Name)
	case *ast.TypeSpec:
		v.bind(n.Name)
	case *ast.LabeledStmt:
		v.bind(n.Label)
	case *ast.ValueSpec:
		for _, name := range n.Names {
			v.bind(name)
		}
	case *ast.Field:
		for _, name := range n.Names {
			v.bind(name)
		}
	case *ast.AssignStmt:
		for _, target := range n.Lhs {
			if n.Tok == token.DEFINE {
				v.bind(target)
			}
		}
	case *ast.RangeStmt:
		v.bind(n.Key)
		v.bind(n.Value)
	case *ast.KeyValueExpr:
		// Without types, a struct's field can't be told from a map's key.
		if key, ok := n.Key.(*ast.Ident); ok {
			v.named[key] = true
		}
	case *ast.SelectorExpr:
		v.refer(n, Uncounted)
	case *ast.CallExpr:
		v.refer(n.Fun, goArguments(n))
		v.mark(n)
	}
}

func goArguments(call *ast.CallExpr) int {
	if len(call.Args) == 1 {
		if _, ok := call.Args[0].(*ast.CallExpr); ok {
			return Uncounted // it may yield several values
		}
	}
	if call.Ellipsis.IsValid() {
		return Uncounted
	}
	return len(call.Args)
}

func (r *goReader) bind(expr ast.Expr) {
	if id, ok := expr.(*ast.Ident); ok {
		r.file.Bound[id.Name]++
		r.named[id] = true
	}
}

// refer records a use. A call or a selector gets to its name before the walk
// does, and leaves word in r.named.
func (r *goReader) refer(expr ast.Expr, arguments int) {
	qualifier := ""
	if selector, ok := expr.(*ast.SelectorExpr); ok {
		expr, qualifier = selector.Sel, "?"
		if id, ok := selector.X.(*ast.Ident); ok {
			qualifier = id.Name
		}
	}
	if id, ok := expr.(*ast.Ident); ok && !r.named[id] {
		if qualifier != "" || arguments != Uncounted {
			r.named[id] = true
		}
		r.file.References = append(r.file.References, Reference{id.Name, qualifier, r.lineAt(id.Pos()), arguments})
	}
}

func (r *goReader) mark(call *ast.CallExpr) {
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
		if _, plain := selector.X.(*ast.Ident); !plain {
			return
		}
	} else if _, plain := call.Fun.(*ast.Ident); !plain {
		return
	}
	callee := r.between(call.Fun.Pos(), call.Fun.End())
	switch name := strings.TrimPrefix(callee, "ginkgo."); name {
	case "runtime.Breakpoint":
		// Not fixable: removing it can leave the import unused.
		r.file.Marks = append(r.file.Marks, Mark{Kind: Debugger, Line: r.lineAt(call.Pos()), Text: callee + "()"})
	case "FIt", "FDescribe", "FContext", "FWhen", "FSpecify", "FEntry", "FDescribeTable":
		if slices.ContainsFunc(r.file.Imports, func(module string) bool { return strings.Contains(module, "/ginkgo") }) {
			r.file.Marks = append(r.file.Marks, Mark{FocusedTest, r.lineAt(call.Pos()), callee, true, strings.TrimSuffix(callee, name) + name[1:]})
		}
	}
}
