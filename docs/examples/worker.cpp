#include <coroutine>
#include <cstdio>
#include <thread>

thread_local int handled = 0;

struct Job {
  struct promise_type {
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

Job serve(int requests) {
  int &counter = handled;
  co_await std::suspend_always{};
  counter += requests;
}

int main() {
  Job job = serve(3);
  std::thread([&] { job.handle.resume(); }).join();
  std::printf("%d\n", handled);
}
