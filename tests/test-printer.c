#include "analysis/emb-describe.h"
#include "ftrace/emb-trace-format.h"

static const char fields[] = "name: %s\nID: 1\nformat:\n"
                             "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
                             "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
                             "\tfield:int n;\toffset:8;\tsize:4;\tsigned:1;\n"
                             "\tfield:unsigned int flags;\toffset:12;\tsize:4;\tsigned:0;\n"
                             "\tfield:unsigned long ip;\toffset:16;\tsize:8;\tsigned:0;\n"
                             "\tfield:const char * fmt;\toffset:24;\tsize:8;\tsigned:0;\n"
                             "\tfield:u8 addr[4];\toffset:32;\tsize:4;\tsigned:0;\n"
                             "\tfield:__data_loc char[] path;\toffset:36;\tsize:4;\tsigned:1;\n"
                             "\tfield:u32 buf[];\toffset:40;\tsize:0;\tsigned:0;\n"
                             "\tfield:long beyond;\toffset:4000;\tsize:8;\tsigned:1;\n\n";

static const char payload[] = "\1\0\0\0\7\0\0\0"
                              "\xfe\xff\xff\xff"
                              "\x15\0\0\0"
                              "\x10\x10\0\0\0\0\0\0"
                              "\0\x50\0\0\0\0\0\0"
                              "\x0a\0\0\1"
                              "\x2c\0\3\0"
                              "\x2a\0\0\0"
                              "hi\0\0"
                              "\0\0\0\0\1\0\0\0";

static char *
print (const char *name, const char *print_fmt)
{
  static const char strings[] = "0x5000 : \"%d %s %llx\\n\"\n", symbols[] = "1000 T wake\n1100 T next\n";
  g_autoptr (EmbPool) pool = emb_pool_new ();
  g_autoptr (GString) text = g_string_new (fields);
  EmbKernelTables *tables = emb_kernel_tables_new (pool, emb_cursor (strings, sizeof strings, FALSE),
                                                   emb_cursor (symbols, sizeof symbols, FALSE));

  g_string_replace (text, "%s", name, 1);
  g_string_append_printf (text, "print fmt: %s\n", print_fmt);
  return emb_describe_payload (
      emb_trace_format_parse (pool, "ftrace", emb_cursor (text->str, text->len, FALSE), 8, tables),
      emb_cursor (payload, sizeof payload - 1, FALSE));
}

static const char *const cases[][3] = {
  { "integers",
    "\"%d %u %03d %-4d| %#x %hhu %lu%%\", REC->n, REC->n, REC->n, REC->n, REC->flags, REC->n, (REC)->ip",
    "-2 4294967294 -02 -2  | 0x15 254 4112%" },
  { "precedence",
    "\"%d %d %d %d\", 1 + REC->flags * 2 >> 1, REC->n < 0 && !0, REC->n < 1u, (u8)~REC->flags ^ 0x0f",
    "21 1 0 229" },
  { "flags",
    "\"%s\", __print_flags(REC->flags, \"|\", { (1 << 0) | 4, \"BOTH\" }, { 1, \"ONE\" }, { 2, \"TWO\" })",
    "BOTH|0x10" },
  { "symbolic",
    "\"%s %s\", __print_symbolic(REC->n, { -2, \"ENOENT\" }), __print_symbolic(REC->flags, { SOME_ENUM, \"no\" })",
    "ENOENT 0x15" },
  { "choice", "\"%s%c\", REC->flags & 2 ? \"a\" : REC->flags ? \"b\" \"c\" : \"d\", REC->n ? '+' : ' '",
    "bc+" },
  { "text", "\"<%s> %.1s %5s\", __get_str(path), __get_str(path), \"\\\"q\"", "<hi> h    \"q" },
  { "arrays",
    "\"%pI4 %d %s %s\", REC->addr, REC->addr[3], __print_hex(REC->addr, 99999), __print_array(REC->addr, 2, sizeof(u16))",
    "10.0.0.1 1 0a 00 00 01 {0xa,0x100}" },
  { "symbols", "\"%ps %pS %ps\", (void *)REC->ip, REC->ip, (void *)REC->flags", "wake wake+0x10/0x100 0x15" },
  { "division-by-zero", "\"%d\", REC->n / (REC->flags & 2)", "? [n=-2]" },
  { "overflow", "\"%lld %d\", (-9223372036854775807LL - 1) / (REC->n + 1), 1 << REC->ip",
    "-9223372036854775808 ? [ip=4112]" },
  { "outside-the-payload", "\"%d %d\", REC->beyond, REC->addr[4]", "? ? [beyond=?] [addr=[10,0,0,1]]" },
  { "statement", "\"%d %d\", ({ int x = REC->flags; f(x, 1); }), REC->n", "? -2 [flags=21]" },
  { "too-few-arguments", "\"%s %n %\"", "? % %" },
};

static void
test_case (gconstpointer data)
{
  const char *const *row = data;
  g_autofree char *text = print ("probe", row[1]);

  g_assert_cmpstr (text, ==, row[2]);
}

static void
test_bprint (void)
{
  g_autofree char *text = print ("bprint", "\"%ps: %s\", (void *)REC->ip, REC->fmt");

  g_assert_cmpstr (text, ==, "wake: 42 hi 100000000");
}

static void
test_unusable_format_lists_fields (void)
{
  g_autofree char *text = print ("probe", "\"never closed, REC->n");

  g_assert_true (g_str_has_prefix (text, "n=-2 flags=21 ip=4112 fmt=0x5000 addr=[10,0,0,1] path=hi "));
}

static void
test_nesting_is_bounded (void)
{
  static const char *const pieces[] = { "(", "-", "REC->n+", "REC->n?1:", "f(", "{", "REC->addr[" };

  for (guint i = 0; i < G_N_ELEMENTS (pieces); i++)
    {
      g_autoptr (GString) print_fmt = g_string_new ("\"%d\", ");
      g_autofree char *text = NULL;

      while (print_fmt->len < 200000)
        g_string_append (print_fmt, pieces[i]);
      text = print ("probe", g_string_append (print_fmt, "1")->str);
      g_assert_cmpint (text[0], ==, '?');
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *name = g_strconcat ("/printer/", cases[i][0], NULL);

      g_test_add_data_func (name, cases[i], test_case);
    }
  g_test_add_func ("/printer/bprint", test_bprint);
  g_test_add_func ("/printer/unusable-format", test_unusable_format_lists_fields);
  g_test_add_func ("/printer/nesting", test_nesting_is_bounded);
  return g_test_run ();
}
