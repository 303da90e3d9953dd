fn main() -> std::process::ExitCode {
    irlens::main()
}
