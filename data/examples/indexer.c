/* The program in the bundled examples: a toy search indexer.
 *
 * A reader makes up documents and pipes them to two parsers, which count words. Then the words are sorted and
 * written out. */
#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum
{
  DOCUMENT_SIZE = 4096,
  N_DOCUMENTS = 600,
  N_BUCKETS = 4096,
  N_PARSERS = 2,
  MAX_WORDS = 65536
};

typedef struct Word
{
  struct Word *next;
  long count;
  char text[16];
} Word;

static Word *buckets[N_BUCKETS];
static Word *words[MAX_WORDS];
static size_t n_words;
static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static int documents[2];

static unsigned
next_random (void)
{
  static unsigned state = 1;

  state = state * 1103515245 + 12345;
  return state >> 16;
}

static size_t
invent_word (char *out)
{
  unsigned rank = next_random () % (1 + next_random () % 30000);

  size_t size = 0;

  for (out[size++] = 'W'; rank > 0; rank /= 26)
    out[size++] = (char) ('a' + rank % 26);
  out[size++] = ' ';
  return size;
}

static void
compose_document (char *document)
{
  size_t size = 0;

  memset (document, 0, DOCUMENT_SIZE);
  while (size < DOCUMENT_SIZE - 16)
    size += invent_word (document + size);
}

static void *
read_documents (void *unused)
{
  char document[DOCUMENT_SIZE];

  prctl (PR_SET_NAME, "reader");
  for (int i = 0; i < N_DOCUMENTS; i++)
    {
      compose_document (document);
      if (write (documents[1], document, sizeof document) < 0)
        break;
      if (i % 100 == 99)
        usleep (40000);
    }
  close (documents[1]);
  return NULL;
}

static void
fold_case (char *text)
{
  for (; *text != '\0'; text++)
    *text = (char) tolower ((unsigned char) *text);
}

static unsigned
hash_text (const char *text)
{
  unsigned hash = 5381;

  for (; *text != '\0'; text++)
    hash = hash * 33 + (unsigned char) *text;
  return hash % N_BUCKETS;
}

static int
compare_text (const char *a, const char *b)
{
  while (*a != '\0' && *a == *b)
    {
      a++;
      b++;
    }
  return *a - *b;
}

static Word *
find_word (const char *text)
{
  Word *word = buckets[hash_text (text)];

  while (word != NULL && compare_text (word->text, text) != 0)
    word = word->next;
  return word;
}

static Word *
add_word (const char *text)
{
  Word *word = words[n_words++] = calloc (1, sizeof *word);

  memcpy (word->text, text, strlen (text) + 1);
  word->next = buckets[hash_text (text)];
  return buckets[hash_text (text)] = word;
}

static void
count_word (const char *text)
{
  Word *word = find_word (text);

  (word != NULL ? word : add_word (text))->count++;
}

static char *
next_token (char **rest)
{
  char *token = *rest;

  while (**rest > ' ')
    ++*rest;
  if (**rest == '\0')
    return NULL;
  *(*rest)++ = '\0';
  return token;
}

static size_t
split_words (char *document, char **found)
{
  size_t n = 0;

  for (char *text; (text = next_token (&document)) != NULL;)
    {
      fold_case (text);
      found[n++] = text;
    }
  return n;
}

static void
index_document (char *document)
{
  char *found[DOCUMENT_SIZE];
  size_t n = split_words (document, found);

  pthread_mutex_lock (&index_lock);
  for (size_t i = 0; i < n; i++)
    count_word (found[i]);
  pthread_mutex_unlock (&index_lock);
}

static void *
parse_documents (void *unused)
{
  char document[DOCUMENT_SIZE];

  prctl (PR_SET_NAME, "parser");
  while (read (documents[0], document, sizeof document) == sizeof document)
    index_document (document);
  return NULL;
}

static int
compare_words (const Word *a, const Word *b)
{
  return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
                              : compare_text (a->text, b->text);
}

static void
sort_words (void)
{
  for (size_t gap = n_words / 2; gap > 0; gap /= 2)
    for (size_t i = gap; i < n_words; i++)
      for (size_t j = i; j >= gap && compare_words (words[j - gap], words[j]) > 0; j -= gap)
        {
          Word *word = words[j];

          words[j] = words[j - gap];
          words[j - gap] = word;
        }
}

static void
write_entry (int fd, const Word *word)
{
  if (write (fd, word, sizeof *word) < 0)
    abort ();
}

static void *
save_index (void *unused)
{
  FILE *file = tmpfile ();

  prctl (PR_SET_NAME, "writer");

  sort_words ();
  for (size_t i = 0; i < n_words; i++)
    write_entry (fileno (file), words[i]);
  fclose (file);
  return NULL;
}

int
main (void)
{
  pthread_t threads[1 + N_PARSERS];

  if (pipe (documents) != 0)
    return 1;
  for (int i = 0; i <= N_PARSERS; i++)
    pthread_create (&threads[i], NULL, i == 0 ? read_documents : parse_documents, NULL);
  for (int i = 0; i <= N_PARSERS; i++)
    pthread_join (threads[i], NULL);
  pthread_create (&threads[0], NULL, save_index, NULL);
  pthread_join (threads[0], NULL);
  return 0;
}
