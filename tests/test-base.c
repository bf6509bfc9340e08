#include <unistd.h>

#include "base/emb-conveyor.h"
#include "base/emb-heap.h"
#include "base/emb-map.h"
#include "base/emb-packed.h"
#include "base/emb-parallel.h"
#include "base/emb-shared-map.h"
#include "base/emb-text.h"
#include "base/emb-trie.h"
#include "support.h"
#include "symbols/emb-space.h"

static void
assert_text (char *actual, const char *expected)
{
  g_assert_cmpstr (actual, ==, expected);
  g_free (actual);
}

static void
test_shared_column_stays (void)
{
  EmbColumn32 column = { 0 }, shared;

  emb_column_append (&column, 7);
  emb_column_append (&column, 8);
  emb_column_share (&shared, &column);
  for (guint32 i = 0; i < 100000; i++)
    emb_column_append (&column, i);
  emb_column_append (&shared, 9);

  g_assert_cmpmem (shared.at, shared.len * 4, ((guint32[]){ 7, 8, 9 }), 12);
  g_assert_cmpuint (column.at[2], ==, 0);
  g_assert_cmpuint (emb_column_last (&column), ==, 99999);
  emb_column_clear (&column);
  emb_column_clear (&shared);
}

static void
test_packed_against_column (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint n_bits = 1; n_bits <= 64; n_bits++)
    {
      EmbPacked packed = { 0 }, early, sorted = { 0 };
      EmbColumn64 plain = { 0 };

      for (guint i = 0; i < 300; i++)
        {
          if (i == 100 + n_bits)
            emb_packed_share (&early, &packed);
          emb_column_append (&plain, emb_pair (g_rand_int (random), g_rand_int (random)) >> (64 - n_bits));
          emb_packed_append (&packed, emb_column_last (&plain));
        }
      emb_packed_append (&early, 5);
      g_assert_cmpuint (emb_packed_get (&early, 100 + n_bits), ==, 5);
      for (gsize i = 0; i < plain.len; i++)
        g_assert_cmpuint (emb_packed_get (i < 100 + n_bits ? &early : &packed, i), ==, plain.at[i]);

      for (gsize base = 0; base + EMB_PACKED_BLOCK_LEN <= plain.len; base += EMB_PACKED_BLOCK_LEN)
        {
          guint64 items[EMB_PACKED_BLOCK_LEN];

          emb_packed_unpack (&packed, base, items);
          g_assert_cmpmem (items, sizeof items, plain.at + base, sizeof items);
        }

      emb_column_sort_by_key (&plain);
      for (gsize i = 0; i < plain.len; i++)
        emb_packed_append (&sorted, plain.at[i]);
      for (gsize i = 0; i < plain.len; i++)
        {
          g_assert_cmpuint (emb_packed_upper_bound (&sorted, plain.at[i]), ==,
                            emb_column_upper_bound (&plain, plain.at[i]));
          g_assert_cmpuint (emb_packed_lower_bound (&sorted, plain.at[i]), ==,
                            emb_column_lower_bound (&plain, plain.at[i]));
        }
      emb_packed_clear (&packed);
      emb_packed_clear (&early);
      emb_packed_clear (&sorted);
      emb_column_clear (&plain);
    }
}

static void
test_trie_against_map (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_auto (EmbMap) expected = { 0 };
  EMB_COLUMN (EmbStack) nodes = { 0 };
  EmbTrie trie = { 0 };

  emb_column_pad (&nodes, 1);
  for (guint i = 0; i < 100000; i++)
    for (guint32 node = 0, depth = g_rand_int_range (random, 0, 16); depth > 0; depth--)
      {
        guint32 key = g_rand_int_range (random, 1, 5);
        guint32 id = emb_map_intern (&expected, emb_pair (node, key), nodes.len);

        g_assert_cmpuint (emb_trie_find (&trie, &nodes, node, key), ==, id < nodes.len ? id : 0);
        node = emb_trie_intern (&trie, &nodes, node, key);
        g_assert_cmpuint (node, ==, id);
      }
  g_assert_cmpuint (nodes.len, ==, expected.n_used + 1);
  emb_trie_clear (&trie);
  emb_column_clear (&nodes);
}

#define N_KEYS 7

static void
take_in_order (const EmbParcel *parcel, guint hand, gpointer counts)
{
  for (const guint32 *item = parcel->items; item < (const guint32 *) parcel->items + parcel->n_items; item++)
    g_assert_cmpuint (*item / N_KEYS, ==, ((guint32 *) counts)[*item % N_KEYS]++);
}

static void
test_conveyor_keeps_order (void)
{
  EmbWorkers *workers = emb_workers_new ();
  guint32 counts[N_KEYS] = { 0 };
  EmbConveyor conveyor = emb_conveyor_new (workers, sizeof (guint32), take_in_order, counts);

  for (guint32 round = 0; round < 50000; round++)
    {
      for (guint key = 0; key < N_KEYS; key++)
        *emb_conveyor_add (&conveyor, key, guint32) = round * N_KEYS + key;
      if (round % 12000 > 1)
        continue;
      emb_conveyor_drain (&conveyor);
      for (guint key = 0; key < N_KEYS; key++)
        g_assert_cmpuint (counts[key], ==, round + 1);
    }
  emb_conveyor_clear (&conveyor);
  emb_workers_free (workers);
}

/* Items come by turns in two cargoes, each of two parts, and one by one between the parts. */
static void
test_conveyor_takes_cargo (void)
{
  EmbWorkers *workers = emb_workers_new ();
  guint32 counts[N_KEYS] = { 0 }, item = 0;
  EmbConveyor conveyor = emb_conveyor_new (workers, sizeof item, take_in_order, counts);
  EmbCargo cargoes[] = { emb_cargo_new (sizeof item, FALSE), emb_cargo_new (sizeof item, FALSE) };

  for (guint32 round = 0; round < 500; round++)
    {
      EmbCargo *cargo = &cargoes[round % 2];
      guint32 loose = 0;

      emb_cargo_empty (cargo);
      for (guint part = 0; part < 2; part++)
        {
          for (guint32 end = item + round % 40; item < end; item++)
            *emb_cargo_add (cargo, item % N_KEYS, guint32) = item;
          emb_cargo_end_part (cargo);
          if (part == 0)
            loose = item++;
        }
      emb_conveyor_add_cargo (&conveyor, cargo, 0, cargo);
      *emb_conveyor_add (&conveyor, loose % N_KEYS, guint32) = loose;
      emb_conveyor_add_cargo (&conveyor, cargo, 1, cargo);
      emb_conveyor_dispatch (&conveyor);
    }
  emb_conveyor_drain (&conveyor);
  for (guint key = 0; key < N_KEYS; key++)
    g_assert_cmpuint (counts[key], ==, (item + N_KEYS - 1 - key) / N_KEYS);
  emb_conveyor_clear (&conveyor);
  emb_cargo_clear (&cargoes[0]);
  emb_cargo_clear (&cargoes[1]);
  emb_workers_free (workers);
}

static void
take_by_hand (const EmbParcel *parcel, guint hand, gpointer counts)
{
  for (const guint32 *item = parcel->items; item < (const guint32 *) parcel->items + parcel->n_items; item++)
    g_assert_cmpuint (*item, ==, ((guint32 *) counts)[hand]++);
}

static void
test_conveyor_gives_each_hand_all (void)
{
  EmbWorkers *workers = emb_workers_new ();
  guint32 counts[3] = { 0 };
  EmbConveyor conveyor =
      emb_conveyor_new_shared (workers, sizeof (guint32), G_N_ELEMENTS (counts), take_by_hand, counts);

  for (guint32 item = 0; item < 50000; item++)
    *emb_conveyor_add (&conveyor, item, guint32) = item;
  emb_conveyor_drain (&conveyor);
  for (guint hand = 0; hand < G_N_ELEMENTS (counts); hand++)
    g_assert_cmpuint (counts[hand], ==, 50000);
  emb_conveyor_clear (&conveyor);
  emb_workers_free (workers);
}

static void
test_map (void)
{
  g_auto (EmbMap) map = { 0 };

  g_assert_cmpuint (emb_map_get (&map, 0), ==, 0);
  for (guint32 i = 0; i < 50000; i++)
    emb_map_set (&map, (guint64) i << 40, i + 1);
  emb_map_set (&map, 0, 77);
  g_assert_cmpuint (emb_map_get (&map, 0), ==, 77);
  g_assert_cmpuint (emb_map_get (&map, 1), ==, 0);
  for (guint32 i = 1; i < 50000; i++)
    g_assert_cmpuint (emb_map_get (&map, (guint64) i << 40), ==, i + 1);
}

static void
test_heap_is_stable (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  EmbHeapItem previous = { 0 };
  EmbHeap heap = { 0 };
  guint n = 0;

  for (gsize run = 1; run <= 1000; run++)
    emb_heap_push (&heap, (EmbHeapItem){ g_rand_int_range (random, 0, 20), run });
  for (; heap.len > 0; emb_heap_pop (&heap), n++)
    {
      g_assert_true (emb_heap_item_precedes (previous, heap.at[0]));
      previous = heap.at[0];
    }
  g_assert_cmpuint (n, ==, 1000);
  emb_column_clear (&heap);
}

static void
test_cursor_fails_for_good (void)
{
  EmbCursor cursor = emb_cursor ("\1\2\3\4\5", 5, TRUE);

  g_assert_cmphex (emb_cursor_u16 (&cursor), ==, 0x0102);
  g_assert_null (emb_cursor_take (&cursor, G_MAXUINT64 / 2 + 1, 2));
  g_assert_cmpuint (emb_cursor_u8 (&cursor), ==, 0);
  g_assert_true (cursor.failed);
}

static void
test_store_outlives_its_file (void)
{
  const char *path = write_scratch ("0123456789", 10);
  g_autoptr (EmbFile) file = emb_file_open (path, NULL);
  g_autoptr (EmbStore) store = emb_store_new ();
  guint64 address = emb_store_add_file (store, file);
  g_autoptr (GBytes) bytes = emb_store_dup_bytes (store, emb_span (address + 6, 3));

  g_assert_cmpmem (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), "678", 3);
  g_assert_no_errno (truncate (path, 7));
  g_assert_null (emb_store_dup_bytes (store, emb_span (address + 6, 3)));
}

static void
test_store_spools (void)
{
  g_autoptr (EmbStore) store = emb_store_new ();
  guint32 block[1000];
  EmbSpan spans[700];

  for (guint i = 0; i < G_N_ELEMENTS (spans); i++)
    {
      memset (block, (int) i, sizeof block);
      g_assert_true (emb_store_keep (store, 0, block, sizeof block, &spans[i], NULL));
    }
  for (guint i = 0; i < G_N_ELEMENTS (spans); i++)
    {
      g_autoptr (GBytes) bytes = emb_store_dup_bytes (store, spans[i]);

      memset (block, (int) i, sizeof block);
      g_assert_cmpmem (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), block, sizeof block);
    }
}

#define N_ADDRESSES 1000

/* A space, and a plain array that has an entry for each address. */
typedef struct
{
  EmbSpace *space;
  EmbMapping expected[N_ADDRESSES];
} CheckedSpace;

static void
check_space (const CheckedSpace *self)
{
  const EmbMapping *next = NULL;

  for (guint64 address = N_ADDRESSES; address-- > 0;)
    {
      const EmbMapping *found = emb_space_find (self->space, address);

      g_assert_cmpuint (found != NULL ? found->binary : 0, ==, self->expected[address].binary);
      g_assert_cmpuint (found != NULL ? address - found->start + found->offset : 0, ==,
                        self->expected[address].offset);
      next = found != NULL ? found : next;
      g_assert_true (emb_space_find_next (self->space, address) == next);
    }
}

/* Small mappings fill many shelves, and now and then a large one covers several. */
static void
test_space_against_array (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  g_autofree CheckedSpace *own = g_new0 (CheckedSpace, 1), *forked = g_new0 (CheckedSpace, 1);

  for (guint32 binary = 1; binary < 2000; binary++)
    {
      gint32 size = g_rand_int_range (random, 1, binary % 100 == 0 ? 400 : 5);
      guint64 start = g_rand_int_range (random, 0, N_ADDRESSES - size);

      emb_space_map (&own->space, (EmbMapping){ start, start + size, 1000, binary });
      for (gint32 i = 0; i < size; i++)
        own->expected[start + i] = (EmbMapping){ .offset = 1000 + i, .binary = binary };
      check_space (own);
      if (binary % 70 == 1)
        {
          check_space (forked);
          emb_space_unref (forked->space);
          *forked = *own;
          emb_space_ref (forked->space);
        }
    }
  emb_space_unref (own->space);
  emb_space_unref (forked->space);
}

static void
test_text (void)
{
  assert_text (emb_text_duration (999), "999 ns");
  assert_text (emb_text_duration (999600), "1.00 ms");
  assert_text (emb_text_duration (1.24e9), "1.24 s");
  assert_text (emb_text_duration (7.2e12), "7200 s");
  assert_text (emb_text_count (3.1e6), "3.10 M");
  assert_text (emb_text_percent (1, 3), "33.3%");
  assert_text (emb_text_percent (1, 0), "0.0%");
  assert_text (emb_text_percent (1, 1e6), "<0.01%");
  assert_text (emb_text_moment (1250000000, 50000000, 2000000000), "1.25 s");
  assert_text (emb_text_shorten_name ("std::function<void (int&)>::operator()(int&) const"),
               "std::function<void (int&)>::operator()(int&) const");
  assert_text (emb_text_shorten_name (
                   "std::map<std::pair<int, long>, std::less<>, void (*)(int)>::operator<<(Key<int> const&)"),
               "std::map<…>::operator<<(Key<int> const&)");
  assert_text (emb_text_shorten_name ("<alloc::vec::Vec<core::option::Option<u8>> as core::ops::Drop>::drop"),
               "<alloc::vec::Vec<…> as core::ops::Drop>::drop");
  assert_text (emb_text_shorten_name (
                   "(anonymous namespace)::Parser::operator()(char const*, unsigned long, bool) const"),
               "(anonymous namespace)::Parser::operator()(…) const");
  assert_text (emb_text_shell_word ("--call-graph=dwarf,8192"), "--call-graph=dwarf,8192");
  assert_text (emb_text_shell_word ("db < load.sql"), "'db < load.sql'");
  assert_text (emb_text_shell_word (""), "''");
  assert_text (emb_text_printable ("a\033[1m\n\xff\xc2\x9b"), "a\\x1b[1m\\x0a�\\x9b");
}

#define N_SHARED_KEYS 40000

static void
fill_shared_map (guint index, guint worker, gpointer map)
{
  guint n_uncounted = 0;

  emb_shared_map_enter (map);
  for (guint32 id = 1 + index; id <= N_SHARED_KEYS; id += 4)
    {
      g_assert_cmpuint (emb_shared_map_get (map, emb_mix (id)), ==, 0);
      emb_shared_map_put (map, emb_mix (id), id, &n_uncounted);
      g_assert_cmpuint (emb_shared_map_get (map, emb_mix (id)), ==, id);
    }
  emb_shared_map_leave (map);
}

static void
test_shared_map (void)
{
  EmbSharedMap map;

  emb_shared_map_init (&map);
  emb_parallel_for (4, fill_shared_map, &map);
  emb_shared_map_enter (&map);
  for (guint32 id = 1; id <= N_SHARED_KEYS; id++)
    g_assert_cmpuint (emb_shared_map_get (&map, emb_mix (id)), ==, id);
  emb_shared_map_leave (&map);
  emb_shared_map_clear (&map);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/column/shared-stays", test_shared_column_stays);
  g_test_add_func ("/column/packed", test_packed_against_column);
  g_test_add_func ("/map/many-keys", test_map);
  g_test_add_func ("/map/shared-while-it-grows", test_shared_map);
  g_test_add_func ("/trie/against-map", test_trie_against_map);
  g_test_add_func ("/conveyor/keeps-order", test_conveyor_keeps_order);
  g_test_add_func ("/conveyor/takes-cargo", test_conveyor_takes_cargo);
  g_test_add_func ("/conveyor/gives-each-hand-all", test_conveyor_gives_each_hand_all);
  g_test_add_func ("/heap/stable", test_heap_is_stable);
  g_test_add_func ("/cursor/fails-for-good", test_cursor_fails_for_good);
  g_test_add_func ("/store/outlives-its-file", test_store_outlives_its_file);
  g_test_add_func ("/store/spools", test_store_spools);
  g_test_add_func ("/space/against-array", test_space_against_array);
  g_test_add_func ("/text/numbers", test_text);
  return g_test_run ();
}
