use super::*;

fn look_up(path: &str, source: &str, symbol: &str) -> Lookup {
    FileFormat::of(path).unwrap().look_up(source.as_bytes(), symbol).unwrap()
}

/// Asserts that `anchor` governs exactly the lines of `marked` that start with `>`.
#[track_caller]
fn governs(anchor: &str, marked: &str) {
    let (path, symbol) = anchor.split_once('#').unwrap();
    let lines = || marked.split_inclusive('\n');
    let source: String = lines().map(|line| line.trim_start_matches('>')).collect();
    let governed: String = lines().filter_map(|line| line.strip_prefix('>')).collect();
    let digest = hex::encode(Sha256::digest(governed));
    assert_eq!(look_up(path, &source, symbol), Lookup::Found { digest }, "{anchor}");
}

#[test]
fn a_rust_definition_includes_its_attributes() {
    governs(
        "a.rs#Cart::total",
        "fn total() {}\nimpl<T> Sum for &shop::Cart<T> {\n  /// Doc\n>  #[inline]\n>  // why\n\
         >  #[must_use]\n>  fn total(&self) {\n>  }\n  fn other() {}\n}\n",
    );
    governs("a.rs#Cart", ">#[derive(Eq)]\n>struct Cart;\nimpl Cart {}\n");
    governs("a.rs#LIMIT", "fn a() { const LIMIT: u8 = 2; }\n>const LIMIT: u8 =\n>  1;\n");
    governs("a.rs#total", ">fn total() {}\nimpl Cart { fn total() {} }\n");
}

#[test]
fn a_python_definition_includes_its_decorators_and_its_setter() {
    governs(
        "a.py#Cart.total",
        "class Cart:\n>  @property\n>  def total(self):\n>    return 1\n\n  def other(self): pass\n\
         >  @total.setter\n>  def total(self, n): pass\nclass Box:\n  def total(self): pass\n",
    );
    governs("a.py#LIMITS", ">LIMITS = {\n>  'a': 1,\n>}\ndef f():\n  LIMITS = 2\n");
}

#[test]
fn javascript_functions_are_found_in_all_their_forms() {
    governs("a.js#total", "let a;\n>export const total =\n>  (x) => {\n>  };\nlet b;\n");
    governs("a.js#total", "on(() => {\n  const total = 1;\n});\n>function total() {}\n");
    governs("a.js#Cart.#sum", "class Cart {\n>  @memo\n>  #sum() {\n>  }\n  b() {}\n}\n");
    governs("a.js#Cart.total", "let a;\n>Cart.prototype.total = function () {\n>};\n");
    governs("a.jsx#api.get", "const api = {\n>  get: () =>\n>    <b/>,\n  put() {},\n};\n");
}

#[test]
fn typescript_overloads_and_decorators_count_together() {
    governs(
        "a.ts#Cart.total",
        "class Cart {\n>  total(a: string): void;\n>  @Get()\n>  total(a: any) {\n>  }\n  b() {}\n}\n",
    );
    governs("a.ts#Cart", "let a;\n>@Injectable()\n>export class Cart {\n>}\n");
    governs("a.tsx#Props", ">interface Props {\n>}\nconst A = () => <b/>;\n");
}

#[test]
fn a_go_method_is_named_after_its_receiver() {
    governs(
        "a.go#Cart.Total",
        "package a\nfunc (b Box) Total() {}\n>//go:noinline\n>func (c *Cart[T]) Total() {\n>}\n",
    );
    governs("a.go#Paid", "package a\n>const (\n>  New = iota\n>  Paid\n>)\n");
    governs("a.go#Cart", "package a\ntype (\n>  Cart struct {\n>  }\n  Box int\n)\n");
}

#[test]
fn java_and_c_sharp_overloads_count_together() {
    governs(
        "A.java#Cart.total",
        "class Cart {\n>  @Override\n>  int total() {\n>  }\n  int n;\n>  int total(int a) {}\n}\n",
    );
    governs("A.java#Cart", "package a;\n>class Cart {\n>  Cart() {}\n>}\n");
    governs("A.java#MAX", "class Cart {\n>  @Old\n>  static int MAX = 1;\n}\n");
    governs(
        "A.cs#Shop.Cart.Total",
        "namespace Shop;\nclass Cart {\n>  [Pure]\n>  int Total() {\n>  }\n  int N { get; }\n\
         >  int Total(int a) => a;\n}\n",
    );
    governs("A.cs#Cart.N", "namespace A.B {\nclass Cart {\n>  int N {\n>    get; }\n}\n}\n");
}

#[test]
fn a_c_function_includes_its_body_but_not_its_prototype() {
    governs("a.c#total", "char *total(int);\n>static char *\n>total(int a)\n>{\n>}\nint b;\n");
    governs("a.c#MAX", ">#define MAX \\\n>  1\nint a;\n");
    governs("a.h#total", "int a;\n>int total(\n>  int);\n");
    governs("a.h#cart_t", "int a;\n>typedef struct {\n>  int n;\n>} cart_t;\n");
    governs(
        "a.cpp#Cart::total",
        "namespace shop {\nclass Cart {\n  int total();\n};\n>template <class T>\n\
         >const T& Cart<T>::total() const {\n>}\nint total() {}\n}\n",
    );
}

#[test]
fn a_ruby_method_is_found_inside_its_modules() {
    governs(
        "a.rb#Cart#total",
        "module Shop\n  class Cart\n>    def total\n>      1\n>    end\n    def b; end\n  end\nend\n",
    );
    governs("a.rb#SQL", ">SQL = <<~END\n>  select 1\n>END\nB = 1\n");
}

#[test]
fn a_section_runs_to_the_next_heading_of_its_rank() {
    let page = "# API\n>## Rate `limits`\n>```\n># code\n>```\n>### Bursts\n>Ten.\n\n## Errors\n";
    governs("a.md#Rate limits", page);
    governs("a.md#rate-limits", page);
}

#[test]
fn overloads_may_change_places_unless_the_last_one_wins() {
    let is_kept = |path, before, after| look_up(path, before, "f") == look_up(path, after, "f");
    assert!(is_kept("a.cpp", "void f() {}\nvoid f(int) {}", "void f(int) {}\nvoid f() {}"));
    assert!(!is_kept("a.py", "def f(): 1\ndef f(): 2\n", "def f(): 2\ndef f(): 1\n"));
}

#[test]
fn a_function_that_the_parser_ends_too_soon_still_counts_whole() {
    let source = "int f(int a) {\n  if (a) {\n#if A\n  }\n#else\n  }\n#endif\n  return 1;\n}\n";
    let changed = source.replace("return 1", "return 2");
    assert_ne!(look_up("a.c", source, "f"), look_up("a.c", &changed, "f"));
}

#[test]
fn a_symbol_that_is_gone_suggests_near_names() {
    let source = "class Cart:\n  def totals(self): pass\nclass Invoice:\n  def send(self): pass\n";
    let near = vec!["Cart.totals".to_owned()];
    assert_eq!(look_up("a.py", source, "Cart.total"), Lookup::Gone { near });
}

#[test]
fn very_deep_nesting_does_not_overflow_the_stack() {
    let source = format!("const a = {}1{};", "{a:".repeat(5000), "}".repeat(5000));
    assert!(matches!(look_up("a.js", &source, "a"), Lookup::Found { .. }));
}

#[test]
fn a_star_takes_in_the_methods_that_stand_outside_a_type() {
    governs(
        "a.rs#Cart::*",
        ">impl Cart {\n>  fn total() {}\n>}\nfn f() {}\n>impl Eq for Cart {}\n>struct Cart;\nstruct Box;\n",
    );
    governs("a.go#Cart.*", "package a\n>func (c Cart) Total() {}\nfunc F() {}\n>type Cart int\n");
    governs("a.rb#Cart.*", "class Cart\n>  def *(n); end\n  def total; end\nend\n");
}

#[test]
fn a_javascript_test_is_named_by_its_title_and_includes_the_line_that_could_skip_it() {
    let file = ">describe('Cart', () => {\n  it('is empty', () => {});\n\
                >  it.each([1, 2])(\"adds tax, at %d\", () => {\n>  });\n});\n";
    governs("a.test.js#Cart > adds tax at %d", file);
    governs("a.test.ts#adds tax, at %d", file);
    governs("a.js#total", ">const total = 1;\ntest('total', () => {});\n");
    governs("a.js#> total", "const total = 1;\n>test('total', () => {});\n");
}

#[test]
fn each_listed_definition_is_found_by_its_name_on_its_lines() {
    let listed = |path: &str, source: &str| {
        let all = definitions(path, source.as_bytes()).unwrap().unwrap();
        for each in &all {
            let found = governed_lines(path, source.as_bytes(), &each.name).unwrap().unwrap();
            assert_eq!(found.last(), Some(&each.lines), "{}", each.name);
        }
        Vec::from_iter(all.iter().map(|each| format!("{} {:?}", each.name, each.lines)))
    };
    assert_eq!(
        listed("a.rs", "\u{feff}struct Cart;\nimpl Cart {\n  #[inline]\n  fn total() {}\n}\n"),
        ["Cart 0..1", "Cart::total 2..4"]
    );
    assert_eq!(
        listed("a.js", "let Cart;\ndescribe('Cart', () => {\n  it('isn\\'t, {a}', f);\n});\n"),
        ["Cart 0..1", "> Cart 1..4", "Cart > isn't a 2..3"]
    );
    assert_eq!(listed("a.md", "# A b\n## C\ntext\n\n# D\n"), ["a-b 0..3", "c 1..3", "d 4..5"]);
    assert_eq!(definitions("a.lua", b"").unwrap(), None);
}
