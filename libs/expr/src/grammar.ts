/** The part of expr-lang's syntax that conditions use, from the loosest binding to the tightest. */
export const GRAMMAR = String.raw`Expr {
  Exp = Exp "|" ~"|" Call  -- pipe
      | Choice
  Choice = Or "?" Choice ":" Choice  -- ternary
         | Or
  Or = Or ("||" | word<"or">) And  -- binary
     | And
  And = And ("&&" | word<"and">) Comparison  -- binary
      | Comparison
  Comparison = Range (Comparator Range)+  -- chain
             | Range
  Comparator = "==" | "!=" | "<=" | ">=" | "<" | ">" | relation
             | word<"not"> relation  -- not
  Range = Sum ".." Sum  -- binary
        | Sum
  Sum = Sum ("+" | "-") Negation  -- binary
      | Negation
  Negation = ("!" | word<"not">) Negation  -- unary
           | Product
  Product = Product ("*" | "/" | "%") Signed  -- binary
          | Signed
  Signed = ("-" | "+") Signed  -- unary
         | Power
  Power = Fallback ("**" | "^") Signed  -- binary
        | Fallback
  Fallback = Fallback "??" Access  -- binary
           | Access
  Access = Access ("?." | ".") name  -- field
         | Access "?."? "[" Exp "]"  -- index
         | Access "[" Exp? ":" Exp? "]"  -- slice
         | Primary
  Primary = "(" Exp ")"  -- group
          | "{" Exp "}"  -- predicate
          | "[" ListOf<Exp, ","> ","? "]"  -- list
          | number
          | string
          | "." name  -- field
          | Call
          | "#"  -- element
          | name  -- name
  Call = name "(" ListOf<Exp, ","> ")"

  relation = word<"in"> | word<"matches"> | word<"contains"> | word<"startsWith"> | word<"endsWith">
  word<text> = text ~(alnum | "_")
  name (a name) = (letter | "_") (alnum | "_")*
  number (a number) = mantissa (("e" | "E") ("+" | "-")? digit+)?
  mantissa = digit (digit | "_")* ("." digit+)?  -- whole
           | "." digit+  -- fraction
  string (a string) = quoted<"\""> | quoted<"'"> | raw
  quoted<quote> = quote (escape | ~quote ~"\\" any)* quote
  escape = "\\" ("n" | "t" | "r" | "\\" | "'" | "\"")
  raw = "\x60" (~"\x60" any)* "\x60"
}`;
