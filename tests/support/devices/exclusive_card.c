/* An ALSA hook that makes a device busy while it is open, by locking the file that is its argument. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

/* These are declared here so that the tests do not need ALSA's headers. */
enum { HOOK_TYPE_CLOSE = 2 };
int snd_config_search(void *config, const char *key, void **found);
int snd_config_get_string(const void *config, const char **value);
int snd_pcm_hook_add(void **hook, void *pcm, int type, int (*function)(void *), void *data);
void *snd_pcm_hook_get_private(void *hook);

char _install_dlsym_pcm_001; /* ALSA looks for this to check the version. */

static int unlock(void *hook) { return close((long)snd_pcm_hook_get_private(hook)); }

int install(void *pcm, void *argument) {
    const char *path;
    void *hook, *lock;
    if (snd_config_search(argument, "lock", &lock) < 0 || snd_config_get_string(lock, &path) < 0) return -EINVAL;
    long file = open(path, O_RDONLY | O_CLOEXEC);
    if (flock(file, LOCK_EX | LOCK_NB) < 0) {
        close(file);
        return -EBUSY;
    }
    return snd_pcm_hook_add(&hook, pcm, HOOK_TYPE_CLOSE, unlock, (void *)file);
}
