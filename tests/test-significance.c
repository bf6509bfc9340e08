/* The test for changes, tried on simulated runs whose truth is known. */
#include <math.h>

#include "analysis/emb-significance.h"

#define N_RUNS 200

typedef struct
{
  guint n_functions;
  double heaviest; /* expected samples; the others fall off as 1/rank */
  double jitter;   /* of each function's ratio */
  double drift;
  double later_period; /* the earlier is 100 */
} Scene;

static double
draw_normal (GRand *random)
{
  return sqrt (-2 * log (1 - g_rand_double (random))) * cos (2 * G_PI * g_rand_double (random));
}

static EmbAmount
draw_samples (GRand *random, double cost, double period)
{
  double mean = cost / period, n = 0;

  double product = mean <= 100 ? g_rand_double (random) : 0;

  if (mean > 100)
    n = round (mean + sqrt (mean) * draw_normal (random));
  while (mean <= 100 && product > exp (-mean))
    {
      product *= g_rand_double (random);
      n++;
    }
  return (EmbAmount){ (guint64) (n * period), (guint64) n, n * period * period };
}

/* The second heaviest function truly changes by @factor. Returns in how many runs any other was called
 * significant. */
static guint
simulate (const Scene *scene, double factor, guint *n_found)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autofree EmbAmounts *items = g_new (EmbAmounts, scene->n_functions);
  guint n_wrong = 0;

  *n_found = 0;
  for (guint run = 0; run < N_RUNS; run++)
    {
      EmbAmounts whole = { 0 };
      gboolean is_wrong = FALSE;
      EmbNoise noise;

      for (guint i = 0; i < scene->n_functions; i++)
        {
          double cost = 100 * scene->heaviest / (i + 1);
          double ratio = scene->drift * exp (scene->jitter * draw_normal (random)) * (i == 1 ? factor : 1);

          items[i].of[EMB_BEFORE] = draw_samples (random, cost, 100);
          items[i].of[EMB_AFTER] = draw_samples (random, cost * ratio, scene->later_period);
          emb_amounts_add (&whole, &items[i]);
        }
      noise = emb_noise_new (&whole, FALSE);
      emb_noise_calibrate (&noise, items, scene->n_functions, TRUE);
      emb_noise_count_tests (&noise, items, scene->n_functions);
      for (guint i = 0; i < scene->n_functions; i++)
        is_wrong |= i != 1 && emb_noise_is_exceeded (&noise, &items[i]);
      *n_found += emb_noise_is_exceeded (&noise, &items[1]);
      n_wrong += is_wrong;
    }
  g_test_message ("%u of %u runs had a false alarm, and %u found the change", n_wrong, N_RUNS, *n_found);
  return n_wrong;
}

static void
test_scene (gconstpointer scene)
{
  guint n_found;

  g_assert_cmpuint (simulate (scene, ((const Scene *) scene)->later_period > 100 ? 0.25 : 0.5, &n_found), <=,
                    N_RUNS / 25);
  g_assert_cmpuint (n_found, >=, N_RUNS * 95 / 100);
}

static void
test_small_change_in_a_quiet_run (void)
{
  guint n_found;

  g_assert_cmpuint (simulate (&(Scene){ 30, 20000, 0.01, 1, 100 }, 0.8, &n_found), ==, 0);
  g_assert_cmpuint (n_found, ==, N_RUNS);
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *path;
    Scene scene;
  } scenes[] = {
    { "/significance/few-functions", { 4, 2000, 0.03, 1, 100 } },
    { "/significance/many-functions", { 1000, 1000, 0, 1, 100 } },
    { "/significance/long-run-with-jitter", { 200, 1000000, 0.08, 1, 100 } },
    { "/significance/slower-machine", { 50, 50000, 0.03, 1.18, 100 } },
    { "/significance/unequal-rates", { 1000, 40000, 0.02, 1, 10000 } },
  };

  g_test_init (&argc, &argv, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (scenes); i++)
    g_test_add_data_func (scenes[i].path, &scenes[i].scene, test_scene);
  g_test_add_func ("/significance/small-change", test_small_change_in_a_quiet_run);
  return g_test_run ();
}
