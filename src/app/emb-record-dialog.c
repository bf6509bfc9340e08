#include "app/emb-record-dialog.h"

#include <glib/gi18n.h>

#include "analysis/emb-selection.h"
#include "app/emb-dialogs.h"
#include "app/emb-pick-list.h"
#include "app/emb-settings.h"
#include "app/emb-welcome-page.h"
#include "app/emb-widgets.h"
#include "base/emb-error.h"
#include "base/emb-sandbox.h"
#include "base/emb-text.h"
#include "record/emb-link.h"
#include "record/emb-outputs.h"
#include "record/emb-processes.h"

/* As in the template's list, after "Automatic". */
static const guint buffer_kib[] = { 0, 256, 1024, 4096, 16384, 65536 };

struct _EmbRecordDialog
{
  AdwWindow parent_instance;
  char *output_folder;
  gboolean has_tracepoints;
  GtkFileChooserNative *chooser;
  GtkWidget *choosing_for;

  GtkWidget *record;
  GtkBox *presets;
  GtkStack *targets;
  GtkEditable *command, *folder, *environment, *events;
  GtkSwitch *with_system, *functions, *overwrites, *privileged;
  EmbPickList *processes, *tracepoints;
  GtkWidget *kernel_group, *overwrites_row, *frequency_row, *interval_row;
  AdwExpanderRow *tracepoints_row;
  AdwActionRow *tracepoints_problem, *output_row;
  GtkWidget *ask_permission;
  AdwComboRow *stacks, *buffer;
  GtkSpinButton *frequency, *interval;
  GtkLabel *problem;
};

G_DEFINE_FINAL_TYPE (EmbRecordDialog, emb_record_dialog, ADW_TYPE_WINDOW)

static guint record_signal;

static GtkToggleButton *
get_preset_button (EmbRecordDialog *self, EmbPreset preset)
{
  GtkWidget *button = gtk_widget_get_first_child (GTK_WIDGET (self->presets));

  while (preset-- > EMB_PRESET_CPU)
    button = gtk_widget_get_next_sibling (button);
  return GTK_TOGGLE_BUTTON (button);
}

static EmbPreset
get_preset (EmbRecordDialog *self)
{
  EmbPreset preset = EMB_PRESET_KERNEL;

  while (preset > EMB_PRESET_CPU && !gtk_toggle_button_get_active (get_preset_button (self, preset)))
    preset--;
  return preset;
}

/* NULL if it is blank. */
static char *
dup_text (GtkEditable *entry)
{
  g_autofree char *text = g_strstrip (g_strdup (gtk_editable_get_text (entry)));

  return text[0] != '\0' ? g_steal_pointer (&text) : NULL;
}

static gboolean
read_command (EmbRecordDialog *self, EmbSetup *setup, GError **error)
{
  g_autofree char *command = dup_text (self->command);
  g_autofree char *folder = dup_text (self->folder);
  g_autofree char *environment = dup_text (self->environment);

  if (command == NULL || !g_shell_parse_argv (command, NULL, &setup->command, error)
      || (environment != NULL && !g_shell_parse_argv (environment, NULL, &setup->environment, error)))
    return FALSE;
  for (GStrv pair = setup->environment; pair != NULL && *pair != NULL; pair++)
    if (strchr (*pair, '=') == NULL || (*pair)[0] == '=')
      return emb_fail (error, EMB_ERROR_NOT_RECORDED,
                       _ ("The environment takes words like NAME=value, not “%s”."), *pair);

  setup->name = g_path_get_basename (setup->command[0]);
  if (strpbrk (command, EMB_SHELL_SYNTAX) != NULL || strchr (setup->command[0], '=') != NULL)
    {
      g_strfreev (setup->command);
      setup->command = g_strdupv ((char *[]){ "/bin/sh", "-c", command, NULL });
    }
  setup->folder = folder != NULL && folder[0] == '~' ? g_build_filename (g_get_home_dir (), folder + 1, NULL)
                                                     : g_steal_pointer (&folder);
  setup->keeps_output = TRUE;
  setup->is_system_wide = gtk_switch_get_active (self->with_system);
  return TRUE;
}

/* Fails without an error while there is no target. */
static gboolean
read_target (EmbRecordDialog *self, EmbSetup *setup, GError **error)
{
  const char *target = gtk_stack_get_visible_child_name (self->targets);
  g_auto (GStrv) pids = emb_pick_list_dup_picked (self->processes);

  if (g_str_equal (target, "command"))
    return read_command (self, setup, error);
  setup->is_system_wide = g_str_equal (target, "system");
  for (GStrv pid = pids; *pid != NULL && !setup->is_system_wide; pid++)
    emb_column_append (&setup->pids, (gint32) g_ascii_strtoll (*pid, NULL, 10));
  return !emb_setup_records_command (setup);
}

static void
read_options (EmbRecordDialog *self, EmbSetup *setup)
{
  g_autofree char *events = dup_text (self->events);

  setup->preset = get_preset (self);
  setup->events = events != NULL ? g_strdupv ((char *[]){ events, NULL }) : NULL;
  setup->is_privileged = gtk_switch_get_active (self->privileged);
  setup->path = g_strdup (self->output_folder);
  if (setup->preset == EMB_PRESET_COUNTERS)
    {
      setup->interval_ms = gtk_spin_button_get_value_as_int (self->interval);
      return;
    }
  setup->frequency = gtk_spin_button_get_value_as_int (self->frequency);
  setup->stacks = (EmbStacks[]){ EMB_STACKS_DEFAULT, EMB_STACKS_DWARF, EMB_STACKS_FRAME_POINTERS,
                                 EMB_STACKS_NONE }[adw_combo_row_get_selected (self->stacks)];
  setup->stack_size = setup->stacks == EMB_STACKS_DWARF ? EMB_MAX_STACK_COPY : 0;
  setup->n_pages = buffer_kib[adw_combo_row_get_selected (self->buffer)] / (getpagesize () / 1024);
  setup->overwrites = gtk_switch_get_active (self->overwrites);
  if (setup->preset == EMB_PRESET_KERNEL)
    {
      setup->tracepoints = emb_pick_list_dup_picked (self->tracepoints);
      setup->traces_functions = gtk_switch_get_active (self->functions);
    }
}

static void
update (EmbRecordDialog *self)
{
  g_auto (EmbSetup) setup = { 0 };
  g_autoptr (GError) error = NULL;
  GtkWidget *sampling[] = { self->overwrites_row, self->frequency_row, GTK_WIDGET (self->stacks),
                            GTK_WIDGET (self->buffer) };
  g_auto (GStrv) picked = NULL;
  g_autofree char *list = NULL;

  /* The template is still being built, or taken apart. */
  if (self->output_folder == NULL)
    return;
  gtk_widget_set_sensitive (self->record, read_target (self, &setup, &error));
  gtk_label_set_text (self->problem, error == NULL                    ? ""
                                     : error->domain == G_SHELL_ERROR ? _ ("A quotation is not closed.")
                                                                      : error->message);
  gtk_widget_set_visible (GTK_WIDGET (self->problem), error != NULL);

  for (guint i = 0; i < G_N_ELEMENTS (sampling); i++)
    gtk_widget_set_visible (sampling[i], get_preset (self) != EMB_PRESET_COUNTERS);
  gtk_widget_set_visible (self->interval_row, get_preset (self) == EMB_PRESET_COUNTERS);
  gtk_widget_set_visible (self->kernel_group, get_preset (self) == EMB_PRESET_KERNEL);

  picked = emb_pick_list_dup_picked (self->tracepoints);
  list = g_markup_escape_text (
      picked[0] != NULL ? picked[0] : _ ("Beside scheduling, interrupts, frequency and idle states"), -1);
  if (g_strv_length (picked) > 1)
    {
      g_free (list);
      list = g_strdup_printf (ngettext ("%u tracepoint", "%u tracepoints", g_strv_length (picked)),
                              g_strv_length (picked));
    }
  adw_expander_row_set_subtitle (self->tracepoints_row, list);
}

static void
on_record (EmbRecordDialog *self)
{
  g_auto (EmbSetup) setup = { 0 };

  if (!read_target (self, &setup, NULL))
    return;
  gtk_spin_button_update (self->frequency);
  gtk_spin_button_update (self->interval);
  read_options (self, &setup);
  if (setup.command != NULL)
    g_settings_set (emb_settings_get (), "last-command", "(ss)", gtk_editable_get_text (self->command),
                    gtk_editable_get_text (self->folder));
  gtk_widget_hide (GTK_WIDGET (self));
  g_signal_emit (self, record_signal, 0, &setup);
}

static void
list_processes (EmbRecordDialog *self)
{
  g_auto (EmbProcesses) processes = emb_processes_list ();
  g_autoptr (GPtrArray) items = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  for (const EmbProcess *process = processes.at; process < processes.at + processes.len; process++)
    {
      g_autofree char *name = emb_text_printable (process->name);
      g_autofree char *command = emb_text_printable (process->command);

      g_ptr_array_add (items,
                       g_strdup_printf ("%d\t%s\t%d  ·  %s", process->pid, name, process->pid, command));
    }
  emb_pick_list_set_items (self->processes, (const char *const *) items->pdata);
}

static void
list_in_thread (GTask *task, gpointer source, gpointer is_privileged, GCancellable *cancellable)
{
  GError *error = NULL;
  g_autoptr (EmbLink) link = emb_link_open (is_privileged != NULL, NULL, &error);
  GStrv names = link != NULL ? emb_link_list_tracepoints (link, &error) : NULL;

  if (names != NULL)
    g_task_return_pointer (task, names, (GDestroyNotify) g_strfreev);
  else
    g_task_return_error (task, error);
}

static void
on_tracepoints_listed (GObject *source, GAsyncResult *result, gpointer unused)
{
  EmbRecordDialog *self = EMB_RECORD_DIALOG (source);
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) names = g_task_propagate_pointer (G_TASK (result), &error);
  g_autofree char *problem = error != NULL ? g_markup_escape_text (error->message, -1) : NULL;
  gboolean was_privileged = g_task_get_task_data (G_TASK (result)) != NULL;

  if (self->output_folder == NULL)
    return;
  self->has_tracepoints = names != NULL;
  gtk_widget_set_visible (GTK_WIDGET (self->tracepoints), names != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->tracepoints_problem), names == NULL);
  gtk_widget_set_visible (self->ask_permission,
                          was_privileged || g_error_matches (error, EMB_ERROR, EMB_ERROR_REFUSED));
  if (names == NULL)
    {
      adw_action_row_set_subtitle (self->tracepoints_problem, problem);
      return;
    }
  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *key = *name;

      *name = g_strconcat (key, "\t", key, "\t", NULL);
    }
  emb_pick_list_set_items (self->tracepoints, (const char *const *) names);
  if (was_privileged)
    gtk_switch_set_active (self->privileged, TRUE);
}

static void
list_tracepoints (EmbRecordDialog *self, gboolean is_privileged)
{
  g_autoptr (GTask) task = g_task_new (self, NULL, on_tracepoints_listed, NULL);

  g_task_set_task_data (task, GINT_TO_POINTER (is_privileged), NULL);
  g_task_run_in_thread (task, list_in_thread);
}

static void
on_kernel_shown (EmbRecordDialog *self)
{
  if (!self->has_tracepoints)
    list_tracepoints (self, FALSE);
}

static void
on_ask_permission (EmbRecordDialog *self)
{
  list_tracepoints (self, TRUE);
}

/* Takes @folder. */
static void
set_output_folder (EmbRecordDialog *self, char *folder)
{
  g_autofree char *shown = emb_path_dup_display (folder);
  g_autofree char *markup = g_markup_escape_text (shown, -1);

  g_free (self->output_folder);
  self->output_folder = folder;
  adw_action_row_set_subtitle (self->output_row, markup);
}

static void
on_chosen (gpointer owner, const char *path)
{
  EmbRecordDialog *self = owner;
  g_autofree char *origin = emb_sandbox_dup_origin (path);
  g_autofree char *quoted = emb_text_shell_word (origin);

  if (self->choosing_for == GTK_WIDGET (self->output_row))
    set_output_folder (self, g_strdup (path));
  else if (g_utf8_validate (origin, -1, NULL))
    gtk_editable_set_text (GTK_EDITABLE (self->choosing_for),
                           self->choosing_for == GTK_WIDGET (self->command) ? quoted : origin);
}

static void
choose (EmbRecordDialog *self, GtkWidget *button)
{
  self->choosing_for = gtk_widget_get_ancestor (button, ADW_TYPE_PREFERENCES_ROW);
  g_clear_object (&self->chooser);
  self->chooser = emb_choose_file (GTK_WINDOW (self), gtk_widget_get_tooltip_text (button),
                                   self->choosing_for == GTK_WIDGET (self->command)
                                       ? GTK_FILE_CHOOSER_ACTION_OPEN
                                       : GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER,
                                   NULL, on_chosen, self);
}

static void
emb_record_dialog_dispose (GObject *object)
{
  EmbRecordDialog *self = EMB_RECORD_DIALOG (object);

  g_clear_pointer (&self->output_folder, g_free);
  g_clear_object (&self->chooser);
  G_OBJECT_CLASS (emb_record_dialog_parent_class)->dispose (object);
}

#define BIND(name) gtk_widget_class_bind_template_child (widget_class, EmbRecordDialog, name)

static void
emb_record_dialog_class_init (EmbRecordDialogClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  G_OBJECT_CLASS (class)->dispose = emb_record_dialog_dispose;
  record_signal = g_signal_new ("record", EMB_TYPE_RECORD_DIALOG, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 1, G_TYPE_POINTER);
  g_type_ensure (EMB_TYPE_PICK_LIST);
  gtk_widget_class_set_template_from_resource (widget_class, EMB_RESOURCES "/record-dialog.ui");
  BIND (record);
  BIND (presets);
  BIND (targets);
  BIND (command);
  BIND (folder);
  BIND (environment);
  BIND (events);
  BIND (with_system);
  BIND (functions);
  BIND (overwrites);
  BIND (privileged);
  BIND (processes);
  BIND (tracepoints);
  BIND (kernel_group);
  BIND (overwrites_row);
  BIND (frequency_row);
  BIND (interval_row);
  BIND (tracepoints_row);
  BIND (tracepoints_problem);
  BIND (output_row);
  BIND (ask_permission);
  BIND (stacks);
  BIND (buffer);
  BIND (frequency);
  BIND (interval);
  BIND (problem);
  gtk_widget_class_bind_template_callback (widget_class, update);
  gtk_widget_class_bind_template_callback (widget_class, on_record);
  gtk_widget_class_bind_template_callback (widget_class, list_processes);
  gtk_widget_class_bind_template_callback (widget_class, on_kernel_shown);
  gtk_widget_class_bind_template_callback (widget_class, on_ask_permission);
  gtk_widget_class_bind_template_callback (widget_class, choose);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void
add_preset (EmbRecordDialog *self, const char *name, const char *question)
{
  GtkBox *labels = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 2, NULL);
  GtkWidget *first = gtk_widget_get_first_child (GTK_WIDGET (self->presets));
  GtkWidget *button = g_object_new (GTK_TYPE_TOGGLE_BUTTON, "child", labels, "group", first, "active",
                                    first == NULL, "focus-on-click", FALSE, NULL);

  gtk_box_append (labels, emb_label_new (name, "heading"));
  gtk_box_append (labels, emb_paragraph_new (question, "caption"));
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL, name,
                                  GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, question, -1);
  g_signal_connect_swapped (button, "toggled", G_CALLBACK (update), self);
  gtk_box_append (self->presets, button);
}

/* An entry row of libadwaita 1.2 has no signal for Enter. */
static void
record_on_enter (EmbRecordDialog *self, GtkEditable *row)
{
  g_signal_connect_swapped (gtk_editable_get_delegate (row), "activate", G_CALLBACK (on_record), self);
}

static void
emb_record_dialog_init (EmbRecordDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  add_preset (self, _ ("CPU"), _ ("Which code takes the time?"));
  add_preset (self, _ ("Waits"), _ ("Why does it wait, and for whom?"));
  add_preset (self, _ ("Counters"), _ ("How many cycles, misses and faults?"));
  add_preset (self, _ ("Kernel"), _ ("What ran where, and when?"));
  emb_pick_list_set_prompt (self->processes, _ ("Search processes"));
  emb_pick_list_set_prompt (self->tracepoints, _ ("Search tracepoints"));
  record_on_enter (self, self->command);
  record_on_enter (self, self->folder);
  record_on_enter (self, self->environment);
  record_on_enter (self, self->events);
  set_output_folder (self, emb_outputs_dup_default_folder ());
  update (self);
}

/* Whoever starts Emberline in the folder of another project means to record there. */
static void
suggest_command (EmbRecordDialog *self)
{
  g_autofree char *current = g_get_current_dir ();
  g_autofree char *shown = emb_path_dup_display (current);
  g_autofree char *command = NULL, *folder = NULL;
  gboolean resumes;

  g_settings_get (emb_settings_get (), "last-command", "(ss)", &command, &folder);
  resumes = command[0] != '\0' && (g_str_equal (current, g_get_home_dir ()) || g_str_equal (shown, folder));
  gtk_editable_set_text (self->command, resumes ? command : "");
  gtk_editable_set_text (self->folder, resumes ? folder : shown);
}

EmbRecordDialog *
emb_record_dialog_new (GtkWindow *parent)
{
  EmbRecordDialog *self = g_object_new (EMB_TYPE_RECORD_DIALOG, "transient-for", parent, NULL);
  int width, height;

  gtk_window_get_default_size (GTK_WINDOW (self), &width, &height);
  gtk_window_set_default_size (GTK_WINDOW (self), width,
                               MIN (height, gtk_widget_get_height (GTK_WIDGET (parent)) - 24));
  suggest_command (self);
  gtk_widget_grab_focus (GTK_WIDGET (self->command));
  gtk_editable_select_region (self->command, 0, -1);
  return self;
}

/* Where the recorder's own options end: at "--", or at the first word that names a thread of the recording.
 */
static const char *
find_command (const EmbModel *model, const char *line)
{
  const char *dashes = strstr (line, " -- ");

  for (const char *word = strchr (line, ' '); word != NULL && dashes == NULL; word = strchr (word + 1, ' '))
    {
      g_autofree char *path = g_strndup (word + 1, strcspn (word + 1, " "));
      g_autofree char *comm = g_strndup (emb_path_get_name (path), 15);

      for (gsize i = 0; i < model->tasks.len; i++)
        if (g_strcmp0 (model->tasks.at[i].comm, comm) == 0)
          return word + 1;
    }
  return dashes != NULL ? dashes + strlen (" -- ") : "";
}

void
emb_record_dialog_imitate (EmbRecordDialog *self, const EmbModel *model)
{
  gint index = emb_model_get_default_type (model);
  const EmbEventType *type = index != EMB_ANY_TYPE ? &model->types.at[index] : NULL;
  g_autofree char *command =
      emb_text_printable (model->info.command != NULL ? find_command (model, model->info.command) : "");
  g_autofree char *event = type != NULL && type->is_sampled && !model->info.is_aggregated
                               ? emb_text_printable (type->name)
                               : g_strdup ("");
  g_autofree char *folder =
      emb_path_dup_display (model->info.folder != NULL ? model->info.folder : g_get_home_dir ());

  gtk_toggle_button_set_active (
      get_preset_button (self, model->counters.counters.len > 0 ? EMB_PRESET_COUNTERS : EMB_PRESET_CPU),
      TRUE);
  gtk_stack_set_visible_child_name (self->targets, "command");
  gtk_editable_set_text (self->command, command);
  gtk_editable_set_text (self->folder, folder);
  gtk_editable_set_text (self->events, event);
}
