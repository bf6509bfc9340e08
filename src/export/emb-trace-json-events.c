#include "export/emb-trace-json-private.h"

#include <glib/gi18n.h>
#include <math.h>

#include "export/emb-table.h"

/* Beyond any id that the kernel gives. */
#define MACHINE_PID 1000000000

void
emb_json_trace_begin (EmbJsonTrace *self)
{
  self->line = g_string_new (NULL);
  self->tracks = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  fputs ("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", self->out);
}

void
emb_json_trace_end (EmbJsonTrace *self)
{
  fputs ("\n]}\n", self->out);
  g_string_free (self->line, TRUE);
  g_hash_table_unref (self->tracks);
  emb_map_clear (&self->processes);
  emb_map_clear (&self->threads);
}

gboolean
emb_json_trace_has_failed (const EmbJsonTrace *self)
{
  return ferror (self->out) || g_cancellable_is_cancelled (self->cancellable);
}

static void
open_event (EmbJsonTrace *self, char phase, EmbJsonTrack track, const char *name)
{
  char head[80];

  g_snprintf (head, sizeof head,
              "%s\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"name\":", self->has_events ? "," : "", phase,
              track.pid, track.tid);
  g_string_assign (self->line, head);
  emb_json_append_string (self->line, name);
  self->has_events = TRUE;
}

/* The format counts in microseconds. */
static void
add_time (EmbJsonTrace *self, const char *key, guint64 ns)
{
  char text[48];

  g_snprintf (text, sizeof text, ",\"%s\":%" G_GUINT64_FORMAT ".%03u", key, ns / 1000, (guint) (ns % 1000));
  g_string_append (self->line, text);
}

static void
add_argument (EmbJsonTrace *self, const char *key, const char *text)
{
  g_string_append (g_string_append (g_string_append (self->line, ",\"args\":{\""), key), "\":");
  emb_json_append_string (self->line, text);
  g_string_append_c (self->line, '}');
}

static void
close_event (EmbJsonTrace *self)
{
  g_string_append_c (self->line, '}');
  fwrite (self->line->str, 1, self->line->len, self->out);
}

static void
give_name (EmbJsonTrace *self, EmbJsonTrack track, const char *kind, const char *name)
{
  open_event (self, 'M', track, kind);
  add_argument (self, "name", name);
  close_event (self);
}

static gint32
get_process (EmbJsonTrace *self, gint32 pid)
{
  gint32 id = pid > 0 ? pid : MACHINE_PID;
  const char *name;

  if (emb_map_get (&self->processes, id) != 0)
    return id;
  emb_map_set (&self->processes, id, 1);
  name = pid > 0 ? emb_model_find_thread (self->model, pid)->comm : _ ("Machine");
  if (name != NULL)
    give_name (self, (EmbJsonTrack){ id, id }, "process_name", name);
  return id;
}

EmbJsonTrack
emb_json_trace_get_track (EmbJsonTrace *self, gint32 pid, const char *name)
{
  g_autofree char *key = g_strdup_printf ("%d %s", pid, name);
  EmbJsonTrack track = { get_process (self, pid), GPOINTER_TO_INT (g_hash_table_lookup (self->tracks, key)) };

  if (track.tid == 0)
    {
      track.tid = MACHINE_PID + ++self->n_made_up;
      g_hash_table_insert (self->tracks, g_steal_pointer (&key), GINT_TO_POINTER (track.tid));
      give_name (self, track, "thread_name", name);
    }
  return track;
}

EmbJsonTrack
emb_json_trace_get_thread (EmbJsonTrace *self, const EmbTask *task, const char *kind)
{
  gint32 pid = task->pid > 0 ? task->pid : task->tid;
  GQuark first = emb_map_get (&self->threads, (guint32) task->tid), wanted = g_quark_from_string (kind);
  EmbJsonTrack track = { get_process (self, pid), task->tid };
  g_autofree char *name = NULL;

  if (task->tid > 0 && first == 0)
    {
      first = kind != NULL ? wanted : G_MAXUINT32;
      emb_map_set (&self->threads, task->tid, first);
      give_name (self, track, "thread_name",
                 emb_task_get_label (emb_model_find_thread (self->model, task->tid)));
    }
  if (task->tid > 0 && (kind == NULL || wanted == first))
    return track;
  name = g_strdup_printf ("%s (%d)%s%s", emb_task_get_label (task), MAX (task->tid, -1),
                          kind != NULL ? ": " : "", kind != NULL ? kind : "");
  return emb_json_trace_get_track (self, pid, name);
}

void
emb_json_trace_add_slice (EmbJsonTrace *self, EmbJsonTrack track, const char *category, const char *name,
                          guint64 start_ns, guint64 end_ns)
{
  start_ns = MAX (start_ns, self->selection->start_ns);
  end_ns = MIN (end_ns, self->selection->end_ns);
  if (start_ns >= end_ns)
    return;
  open_event (self, 'X', track, name);
  g_string_append (self->line, ",\"cat\":");
  emb_json_append_string (self->line, category);
  add_time (self, "ts", start_ns);
  add_time (self, "dur", end_ns - start_ns);
  close_event (self);
}

void
emb_json_trace_add_instant (EmbJsonTrace *self, EmbJsonTrack track, const char *name, guint64 time_ns,
                            const char *details)
{
  open_event (self, 'i', track, name);
  g_string_append (self->line, ",\"cat\":\"event\",\"s\":\"t\"");
  add_time (self, "ts", time_ns);
  if (details != NULL)
    add_argument (self, "fields", details);
  close_event (self);
}

void
emb_json_trace_add_value (EmbJsonTrace *self, gint32 pid, const char *name, guint64 time_ns, double value)
{
  gint32 process = get_process (self, pid);
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (!isfinite (value))
    return;
  open_event (self, 'C', (EmbJsonTrack){ process, process }, name);
  add_time (self, "ts", time_ns);
  g_string_append_printf (self->line, ",\"args\":{\"value\":%s}",
                          g_ascii_formatd (text, sizeof text, "%.15g", value));
  close_event (self);
}
