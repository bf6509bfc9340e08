#include "app/emb-application.h"
#include "base/emb-locale.h"

int
main (int argc, char **argv)
{
  g_autoptr (EmbApplication) application = NULL;

  emb_locale_init ();
  application = emb_application_new ();
  return g_application_run (G_APPLICATION (application), argc, argv);
}
