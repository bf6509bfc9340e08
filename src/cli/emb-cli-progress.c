#include "cli/emb-cli-progress.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

#include "base/emb-text.h"

#define FIRST_DELAY (400 * G_TIME_SPAN_MILLISECOND)
#define INTERVAL (100 * G_TIME_SPAN_MILLISECOND)

/* Wrapping is off while the line is written, since only the cursor's row can be erased. */
#define ERASE "\r\033[K"
#define LINE_FORMAT ERASE "\033[?7l%s %s\033[?7h"

struct EmbCliProgress
{
  EmbSession *session;
  GAsyncQueue *ends;
  GThread *thread;
};

static gboolean
draw (EmbSession *session)
{
  double fraction = emb_session_get_progress (session);
  g_autofree char *activity = emb_session_dup_activity (session);
  g_autofree char *percent = fraction > 0 ? emb_text_percent (fraction, 1) : g_strdup ("");

  /* A pipe has no end to measure by, and what feeds it may be using the terminal. */
  if (activity == NULL && fraction <= 0)
    return FALSE;
  fprintf (stderr, LINE_FORMAT, activity != NULL ? activity : _ ("Reading the recording…"), percent);
  return TRUE;
}

static gpointer
watch (gpointer data)
{
  EmbCliProgress *self = data;
  gboolean is_drawn = FALSE;

  for (guint64 delay = FIRST_DELAY; g_async_queue_timeout_pop (self->ends, delay) == NULL; delay = INTERVAL)
    is_drawn |= draw (self->session);
  if (is_drawn)
    fputs (ERASE, stderr);
  return NULL;
}

EmbCliProgress *
emb_cli_progress_start (EmbSession *session)
{
  EmbCliProgress *self;

  if (tcgetpgrp (STDERR_FILENO) != getpgrp () || g_strcmp0 (g_getenv ("TERM"), "dumb") == 0)
    return NULL;
  self = g_new (EmbCliProgress, 1);
  *self = (EmbCliProgress){ session, g_async_queue_new () };
  self->thread = g_thread_new ("emb-progress", watch, self);
  return self;
}

void
emb_cli_progress_end (EmbCliProgress *self)
{
  g_async_queue_push (self->ends, self);
  g_thread_join (self->thread);
  g_async_queue_unref (self->ends);
  g_free (self);
}
