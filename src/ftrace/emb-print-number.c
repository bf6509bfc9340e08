/* C's integer arithmetic, for the traced machine. */
#include "ftrace/emb-print-expression.h"

#define PAIR(a, b) ((a) << 8 | (b))

EmbNumber
emb_number_convert (guint64 bits, guint size, gboolean is_signed)
{
  guint64 sign = (guint64) 1 << (size * 8 - 1);

  bits &= sign | (sign - 1);
  return (EmbNumber){ is_signed ? (bits ^ sign) - sign : bits, size, is_signed };
}

static EmbNumber
promote (EmbNumber number)
{
  return number.size < 4 ? (EmbNumber){ number.bits, 4, TRUE } : number;
}

static EmbNumber
from_truth (gboolean truth)
{
  return (EmbNumber){ truth, 4, TRUE };
}

static gboolean
divide (char spelling, EmbNumber a, EmbNumber b, guint64 *bits)
{
  if (b.bits == 0)
    return FALSE;
  if (!a.is_signed)
    *bits = spelling == '/' ? a.bits / b.bits : a.bits % b.bits;
  else if ((gint64) b.bits == -1)
    *bits = spelling == '/' ? -a.bits : 0;
  else
    *bits = spelling == '/' ? (gint64) a.bits / (gint64) b.bits : (gint64) a.bits % (gint64) b.bits;
  return TRUE;
}

gboolean
emb_number_operate (const char *spelling, EmbNumber a, const EmbNumber *second, EmbNumber *result)
{
  int code = PAIR (spelling[0], spelling[1]), order;
  guint64 bits;
  EmbNumber b;

  a = promote (a);
  if (second == NULL)
    {
      *result = spelling[0] == '!' ? from_truth (a.bits == 0)
                                   : emb_number_convert (spelling[0] == '-'   ? -a.bits
                                                         : spelling[0] == '~' ? ~a.bits
                                                                              : a.bits,
                                                         a.size, a.is_signed);
      return strchr ("!-~+", spelling[0]) != NULL;
    }

  b = promote (*second);
  if (code != PAIR ('<', '<') && code != PAIR ('>', '>'))
    {
      guint size = MAX (a.size, b.size);
      gboolean is_signed = (a.is_signed || a.size < size) && (b.is_signed || b.size < size);

      a = emb_number_convert (a.bits, size, is_signed);
      b = emb_number_convert (b.bits, size, is_signed);
    }
  else if (b.bits >= 64)
    return FALSE;
  order = a.is_signed ? EMB_COMPARE ((gint64) a.bits, (gint64) b.bits) : EMB_COMPARE (a.bits, b.bits);

  switch (code)
    {
    case PAIR ('+', 0):
      bits = a.bits + b.bits;
      break;
    case PAIR ('-', 0):
      bits = a.bits - b.bits;
      break;
    case PAIR ('*', 0):
      bits = a.bits * b.bits;
      break;
    case PAIR ('&', 0):
      bits = a.bits & b.bits;
      break;
    case PAIR ('|', 0):
      bits = a.bits | b.bits;
      break;
    case PAIR ('^', 0):
      bits = a.bits ^ b.bits;
      break;
    case PAIR ('<', '<'):
      bits = a.bits << b.bits;
      break;
    case PAIR ('>', '>'):
      bits = a.is_signed ? (guint64) ((gint64) a.bits >> b.bits) : a.bits >> b.bits;
      break;
    case PAIR ('/', 0):
    case PAIR ('%', 0):
      if (!divide (spelling[0], a, b, &bits))
        return FALSE;
      break;
    case PAIR ('&', '&'):
      *result = from_truth (a.bits != 0 && b.bits != 0);
      return TRUE;
    case PAIR ('|', '|'):
      *result = from_truth (a.bits != 0 || b.bits != 0);
      return TRUE;
    case PAIR ('!', '='):
      *result = from_truth (order != 0);
      return TRUE;
    case PAIR ('=', '='):
    case PAIR ('<', 0):
    case PAIR ('>', 0):
    case PAIR ('<', '='):
    case PAIR ('>', '='):
      *result = from_truth (strchr (spelling, order < 0 ? '<' : order > 0 ? '>' : '=') != NULL);
      return TRUE;
    default:
      return FALSE;
    }
  *result = emb_number_convert (bits, a.size, a.is_signed);
  return TRUE;
}
