#include "symbols/emb-dwarf-names.h"

#include <dwarf.h>

#include "base/emb-column.h"

#define MAX_LINKS 8
#define CHILDREN_PER_MILESTONE 8

typedef struct
{
  guint64 address;
  Dwarf_Die child;
} Milestone;

/* Both go by the address of a DIE. */
struct EmbDwarfNames
{
  GHashTable *qualified;  /* the name of a declaration */
  GHashTable *milestones; /* of a scope */
};

EmbDwarfNames *
emb_dwarf_names_new (void)
{
  EmbDwarfNames *self = g_new (EmbDwarfNames, 1);

  self->qualified = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->milestones = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  return self;
}

void
emb_dwarf_names_free (EmbDwarfNames *self)
{
  g_hash_table_unref (self->qualified);
  g_hash_table_unref (self->milestones);
  g_free (self);
}

const char *
emb_dwarf_get_text (Dwarf_Die *die, guint name)
{
  Dwarf_Attribute attribute;

  return dwarf_formstring (dwarf_attr_integrate (die, name, &attribute));
}

static void
append_scope (GString *name, Dwarf_Die *scope)
{
  const char *own = emb_dwarf_get_text (scope, DW_AT_name);
  int tag = dwarf_tag (scope), line = 0;
  Dwarf_Die member;

  if (tag == DW_TAG_lexical_block)
    return;
  if (own != NULL && own[0] != '<')
    g_string_append_printf (name, "%s::", own);
  else if (tag == DW_TAG_namespace)
    g_string_append (name, "(anonymous namespace)::");
  else
    {
      /* The type of a lambda has neither a name nor, from gcc, always a line. Its members have. */
      for (int status = dwarf_decl_line (scope, &line) != 0 ? dwarf_child (scope, &member) : 1;
           status == 0 && dwarf_decl_line (&member, &line) != 0;)
        status = dwarf_siblingof (&member, &member);
      g_string_append_printf (name, "{unnamed at line %d}::", line);
    }
}

/* Every so many of a scope's children, from the first on. */
static const GArray *
get_milestones (EmbDwarfNames *self, Dwarf_Die *scope)
{
  GArray *milestones = g_hash_table_lookup (self->milestones, scope->addr);
  Dwarf_Die child;
  guint n = 0;

  if (milestones != NULL)
    return milestones;
  milestones = g_array_new (FALSE, FALSE, sizeof (Milestone));
  for (int status = dwarf_child (scope, &child); status == 0; status = dwarf_siblingof (&child, &child))
    if (n++ % CHILDREN_PER_MILESTONE == 0)
      g_array_append_vals (milestones, &(Milestone){ (guintptr) child.addr, child }, 1);
  g_hash_table_insert (self->milestones, scope->addr, milestones);
  return milestones;
}

/* DIEs lie in the order of the tree, so the way down to one leads through the last child that does not follow
 * it. Returns FALSE if there are no children. */
static gboolean
descend (EmbDwarfNames *self, Dwarf_Die *scope, const Dwarf_Die *goal)
{
  const GArray *milestones = get_milestones (self, scope);
  gsize n_before =
      emb_upper_bound (milestones->data, milestones->len, sizeof (Milestone), (guintptr) goal->addr);
  Dwarf_Die next;

  if (milestones->len == 0)
    return FALSE;
  *scope = g_array_index (milestones, Milestone, MAX (n_before, 1) - 1).child;
  while (dwarf_siblingof (scope, &next) == 0 && next.addr <= goal->addr)
    *scope = next;
  return TRUE;
}

static char *
qualify (EmbDwarfNames *self, Dwarf_Die *declaration)
{
  GString *name = g_string_new (NULL);
  Dwarf_Die scope;

  if (dwarf_diecu (declaration, &scope, NULL, NULL) != NULL)
    for (guint nesting = 0; nesting < EMB_DWARF_MAX_NESTING && descend (self, &scope, declaration)
                            && scope.addr < declaration->addr;
         nesting++)
      append_scope (name, &scope);
  return g_string_free (g_string_append (name, emb_dwarf_get_text (declaration, DW_AT_name)), FALSE);
}

/* g++ gives no linkage name to what is local to a unit, and "operator()" alone tells nothing apart. */
const char *
emb_dwarf_names_get (EmbDwarfNames *self, Dwarf_Die die)
{
  const char *linkage_name = emb_dwarf_get_text (&die, DW_AT_linkage_name);
  Dwarf_Attribute link;

  if (linkage_name == NULL)
    linkage_name = emb_dwarf_get_text (&die, DW_AT_MIPS_linkage_name);
  if (linkage_name != NULL || emb_dwarf_get_text (&die, DW_AT_name) == NULL)
    return linkage_name;

  for (guint i = 0; i < MAX_LINKS
                    && (dwarf_attr (&die, DW_AT_abstract_origin, &link) != NULL
                        || dwarf_attr (&die, DW_AT_specification, &link) != NULL);
       i++)
    if (dwarf_formref_die (&link, &die) == NULL)
      return NULL;
  if (emb_dwarf_get_text (&die, DW_AT_name) == NULL)
    return NULL;
  if (!g_hash_table_contains (self->qualified, die.addr))
    g_hash_table_insert (self->qualified, die.addr, qualify (self, &die));
  return g_hash_table_lookup (self->qualified, die.addr);
}
