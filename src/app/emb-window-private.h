/* emb-window.c opens and shows recordings; emb-window-record.c makes them, and emb-window-compare.c finds
 * what they are compared with. */
#pragma once

#include "app/emb-record-bar.h"
#include "app/emb-record-dialog.h"
#include "app/emb-symbol-actions.h"
#include "app/emb-window.h"

typedef enum
{
  EMB_ORIGIN_FILE,
  EMB_ORIGIN_PAIR, /* with a partner that the user did not ask for */
  EMB_ORIGIN_EXAMPLE,
  EMB_ORIGIN_RECORDED, /* by this window */
} EmbOrigin;

typedef struct
{
  EmbSession *session;
  GCancellable *cancellable;
  EmbDocument *document; /* NULL until the session has a model */
  EmbOrigin origin;
  gboolean is_loading;
  gboolean seeks_waits; /* that view is to be shown as soon as there are any */
  char *title, *subtitle;
  EmbBaseline baseline; /* to be compared with, once it has loaded */
} EmbOpened;

struct _EmbWindow
{
  AdwApplicationWindow parent_instance;
  EmbSymbolOptions symbol_options;
  EmbOpened shown;
  EmbOpened coming;
  EmbSymbolActions *symbol_actions; /* for what is shown, once it has loaded */
  guint reveal_source;              /* while the page of what is shown is being made ready */
  gboolean shows_inspector;
  GtkFileChooserNative *chooser;

  GCancellable *baseline_load; /* NULL unless one is being read */
  EmbBaseline next_baseline;   /* for the recording that is about to be made */
  EmbRecordDialog *record_dialog;
  gboolean closes_when_saved;

  AdwWindowTitle *title;
  AdwBin *tools;
  GtkWidget *record_button;
  EmbRecordBar *record_bar;
  GtkStack *pages;
  AdwBin *recording;
  GtkLabel *loading_title;
  GtkProgressBar *progress;
  GtkWidget *cancel;
  AdwStatusPage *waiting_page;
  AdwStatusPage *error_page;
};

/* Takes @session. */
void emb_window_load (EmbWindow *self, EmbSession *session, EmbOrigin origin);

/* A session for @path and, if it is one of a pair, for its partner. */
EmbSession *emb_window_new_session (EmbWindow *self, const char *path);

void emb_window_choose_file (EmbWindow *self, const char *title,
                             void (*use) (EmbWindow *self, const char *path));

/* Brings the actions and the activity in the status bar up to date. */
void emb_window_update (EmbWindow *self);

void emb_window_record_install (GtkWidgetClass *class);
void emb_window_record_init (EmbWindow *self);
void emb_window_record_update (EmbWindow *self);

void emb_window_compare_install (GtkWidgetClass *class);
void emb_window_compare_cancel (EmbWindow *self);
