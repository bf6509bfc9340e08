/* One message on the recorder's socket, with or without a descriptor. Both ends use these. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Room for just one descriptor: the kernel closes any more. */
typedef union
{
  struct cmsghdr header;
  char bytes[CMSG_SPACE (sizeof (int))];
} EmbRights;

/* @fd may be -1. */
static inline bool
emb_message_send (int socket, const void *data, size_t size, int fd)
{
  EmbRights rights = { .bytes = { 0 } };
  struct iovec part = { (void *) data, size };
  struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };

  if (fd >= 0)
    {
      rights.header = (struct cmsghdr){ CMSG_LEN (sizeof fd), SOL_SOCKET, SCM_RIGHTS };
      memcpy (CMSG_DATA (&rights.header), &fd, sizeof fd);
      message.msg_control = &rights;
      message.msg_controllen = sizeof rights;
    }
  return TEMP_FAILURE_RETRY (sendmsg (socket, &message, MSG_NOSIGNAL)) == (ssize_t) size;
}

/* Fails at the end, and for a message of another size. Sets @fd, to -1 if there is none. */
static inline bool
emb_message_receive (int socket, void *data, size_t size, int *fd)
{
  EmbRights rights = { .bytes = { 0 } };
  struct iovec part = { data, size };
  struct msghdr message = {
    .msg_iov = &part, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = CMSG_LEN (sizeof *fd)
  };
  ssize_t received = TEMP_FAILURE_RETRY (recvmsg (socket, &message, MSG_CMSG_CLOEXEC | MSG_TRUNC));

  *fd = -1;
  if (received >= 0 && rights.header.cmsg_level == SOL_SOCKET && rights.header.cmsg_type == SCM_RIGHTS
      && rights.header.cmsg_len == CMSG_LEN (sizeof *fd))
    memcpy (fd, CMSG_DATA (&rights.header), sizeof *fd);
  /* No room for the descriptor means that this process has too many. */
  errno = message.msg_flags & MSG_CTRUNC ? EMFILE : EPIPE;
  return received == (ssize_t) size && (message.msg_flags & MSG_CTRUNC) == 0;
}
